// Package flat is the form in which a kernel is compiled for a CPU: one function, in which calls
// have been inlined and every value is a single number.
//
// It is used at two stages. At the first it says what one invocation does, and no value is wide. At
// the second it says what the machine does: a wide value holds four invocations' numbers, control
// flow is the same for all four, and memory is reached by its address.
package flat

// Kind is the type of a value, or of each of its lanes.
type Kind uint8

// The kinds. An Int is signed or not as its operation says.
const (
	None Kind = iota
	Int
	Float
	Bool
)

// Value is an instruction, and its result if it has one. It can be used later in its own list, and in the lists within that.
type Value struct {
	Op   Op
	Kind Kind
	Wide bool
	// Width is the number of bytes that an access moves for each lane.
	Width uint8
	// Lane is the lane of an Extract or a WriteLane.
	Lane uint8
	// Likely is set for an If whose condition is seldom false.
	Likely bool
	// Bits is the number that the operation's comment calls n.
	Bits uint32
	// ID is below the function's Values.
	ID   int
	Args []*Value

	Local  *Local
	Access *Access
	// Target is the Block that an Exit leaves.
	Target     *Value
	Body, Else []*Value

	scope *scope
}

// Constant returns the bits of a constant, which are the same in every lane.
func (v *Value) Constant() (bits uint32, ok bool) { return v.Bits, v.Op == Const }

// Is reports whether v is the constant with these bits.
func (v *Value) Is(bits uint32) bool { return v.Op == Const && v.Bits == bits }

// Local is a variable that holds one value.
type Local struct {
	Kind Kind
	Wide bool
	// ID is below the function's Locals.
	ID int

	// Tracked is set if each loop that assigns to it says so: see [Builder.Loop].
	Tracked bool

	// known is what it holds, for as long as knownIn is open.
	known               *Value
	knownIn, declaredIn *scope
}

// Function is a list of instructions. Constants, inputs and parameters are in no list.
type Function struct {
	Parameters []*Value
	// Result is the value of its last Return, or nil.
	Result         *Value
	Body           []*Value
	Values, Locals int
}

// Space says where a [Memory] is.
type Space uint8

// The spaces.
const (
	// Buffer is a binding.
	Buffer Space = iota
	// Table holds constants that are indexed at run time.
	Table
	// Workgroup holds one workgroup variable.
	Workgroup
	// Private holds invocations' own arrays, with the four lanes of each scalar side by side.
	Private
)

// Memory is a range of bytes that no access can leave.
type Memory struct {
	Space Space
	// Index is a buffer's place among the kernel's bindings.
	Index int
	// Start is where it lies in its space, for all but buffers.
	Start int
	// Size is in bytes. For a buffer it is the least that may be bound.
	Size     int
	Writable bool
	// Indexed is set for private memory that has an index which is not fixed.
	Indexed bool
	// Granule is the size in bytes of its smallest scalar.
	Granule int
}

// Access is the fixed part of an address. The instruction's first argument is the rest, in bytes.
type Access struct {
	Memory *Memory
	// Offset is where the vector or scalar starts, and Component where the scalar lies in that.
	Offset, Component int
	// Extent is the end of the element that holds it. That whole element is in range or not.
	Extent int
	// InRow is set if three or four neighbouring words are being read.
	InRow bool
}

// Walk calls visit for each instruction, ahead of those inside it.
func Walk(list []*Value, visit func(*Value)) {
	for _, v := range list {
		visit(v)
		Walk(v.Body, visit)
		Walk(v.Else, visit)
	}
}
