package typed

// Expression is one of the types in this file that embed [Node]. Operands are evaluated from left to right.
type Expression interface{ Info() *Node }

// Node is what every expression has.
type Node struct {
	// Type is nil for a call that returns nothing.
	Type     *Type
	Position Position
}

// Info implements [Expression].
func (n *Node) Info() *Node { return n }

// Constant is a value that is known before the shader runs.
type Constant struct {
	Node
	// Bits has each scalar in order, or is nil if all are zero. A bool is 0 or 1, and an f16 has the
	// bits of the equal f32. The uses of one const share this slice.
	Bits []uint32
}

// Name is a use of a parameter or a let.
type Name struct {
	Node
	Value *Value
}

// Address is a pointer to a whole variable.
type Address struct {
	Node
	Variable *Variable
}

// Load reads what a pointer points to.
type Load struct {
	Node
	Pointer Expression
}

// Index takes an element of an array, a matrix or a vector. Of a pointer, it gives a pointer.
// A swizzle of one letter is an Index by a constant.
type Index struct {
	Node
	Base, Index Expression
}

// Field takes a member of a struct. Of a pointer, it gives a pointer.
type Field struct {
	Node
	Base   Expression
	Member int
}

// Swizzle takes two or more components of a vector value.
type Swizzle struct {
	Node
	Base       Expression
	Components []int
}

// Operator is an operator, as WGSL spells it.
type Operator string

// Unary is -, ! or ~.
type Unary struct {
	Node
	Operator Operator
	Operand  Expression
}

// Binary has the operands that WGSL allows: a scalar may stand beside a vector or a matrix, * of
// matrices is their product, and && and || evaluate Right only if they must.
type Binary struct {
	Node
	Operator    Operator
	Left, Right Expression
}

// Construct makes a vector, matrix, array or struct. Its arguments' scalars, in order, are the
// result's and have the same kinds; or one scalar fills a vector.
type Construct struct {
	Node
	Arguments []Expression
}

// Convert changes the kind of the scalars in a scalar, a vector or a matrix.
type Convert struct {
	Node
	Operand Expression
}

// Bitcast gives its operand's bits another type.
type Bitcast struct {
	Node
	Operand Expression
}

// Call calls a function of the shader's own.
type Call struct {
	Node
	Function  *Function
	Arguments []Expression
}

// Builtin calls a built-in function, by its name in WGSL. Barriers and atomics are among them.
type Builtin struct {
	Node
	Name      string
	Arguments []Expression
	// MayDiverge is set on a subgroup or quad function for which a diagnostic filter waives uniformity.
	MayDiverge bool
}

// VariableOf returns the variable that a pointer points into, or nil if it comes by way of a name.
func VariableOf(pointer Expression) *Variable {
	for {
		switch e := pointer.(type) {
		case *Address:
			return e.Variable
		case *Index:
			pointer = e.Base
		case *Field:
			pointer = e.Base
		default:
			return nil
		}
	}
}
