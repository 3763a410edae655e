// Package lower turns a typed module into the first flat stage: it inlines calls, takes vectors and
// structs apart, and spells out the built-in functions.
package lower

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/stack"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// Options says which checks to add.
type Options struct{ Check, Finite bool }

// Program is what one invocation does, and the memory that it needs.
type Program struct {
	*flat.Function
	// Buffers has the bindings, in order of their Index, and Shared the workgroup variables.
	Buffers, Shared []Global
	// Table is the contents of the space flat.Table.
	Table []uint32
	// WorkgroupBytes is the size of that space, and PrivateBytes that of flat.Private for four invocations.
	WorkgroupBytes, PrivateBytes int
	// Sites are the places that the checker can report, by their numbers.
	Sites []Site
}

// Global is a variable that is kept in memory.
type Global struct {
	Variable *typed.Variable
	Memory   *flat.Memory
}

// Inlining can double a program with each function, so its size has a limit.
const (
	maxInstructions = 400_000
	// maxPrivateBytes is for the arrays of a gang, which has 256 KiB for each invocation.
	maxPrivateBytes = SubgroupSize * 256 << 10
	// maxDepth counts branches and blocks, of which a loop has up to three. Later passes recurse as deeply.
	maxDepth           = 512
	maxExpressionDepth = 4096
)

type lowerer struct {
	*flat.Builder
	Options
	program   Program
	module    *typed.Module
	values    map[*typed.Value]operand
	variables map[*typed.Variable]*place
	// tables has the constants that are in the table, by their first word.
	tables map[*uint32]*place
	sites  map[Site]uint32
	frame  frame
	// privateTop is the end of the private memory that is in use.
	privateTop             int
	steps, expressionDepth int
}

// operand is a value or a pointer. A pointer is a place. So is a value that holds an array, and
// nothing changes that place. Any other value is its scalars.
type operand struct {
	scalars []*flat.Value
	place   *place
}

func scalar(v *flat.Value) operand { return operand{scalars: []*flat.Value{v}} }

// Lower returns the module's program. An error is a *typed.Error.
func Lower(module *typed.Module, options Options) (program *Program, err error) {
	defer syntax.Catch(&err)
	l := &lowerer{
		Builder: flat.NewBuilder(), Options: options, module: module,
		values: map[*typed.Value]operand{}, variables: map[*typed.Variable]*place{},
		tables: map[*uint32]*place{}, sites: map[Site]uint32{},
	}
	for _, variable := range module.Globals {
		l.declareGlobal(variable)
	}
	var arguments []operand
	for _, parameter := range module.Entry.Parameters {
		var argument operand
		for _, name := range parameter.Inputs {
			argument.scalars = append(argument.scalars, l.input(name)...)
		}
		arguments = append(arguments, argument)
	}
	l.inline(module.Entry, arguments)
	l.program.Function = l.Finish()
	return &l.program, nil
}

func (l *lowerer) refuse(message string) {
	panic(&typed.Error{Position: l.module.Entry.Position, Problem: syntax.PastLimit, Message: message})
}

// spend counts a step of work. Steps that make no instruction take time too.
func (l *lowerer) spend() {
	stack.Relieve()
	l.steps++
	if l.Size() > maxInstructions || l.steps > 10*maxInstructions {
		panic(TooLarge(l.module))
	}
	if l.Depth() > maxDepth || l.expressionDepth > maxExpressionDepth {
		l.refuse("this kernel nests too deeply for the CPU device once its calls are inlined: use a switch or a loop in place of a long chain")
	}
}

// TooLarge is the error for a kernel whose code or state is past a limit.
func TooLarge(module *typed.Module) *typed.Error {
	return &typed.Error{
		Position: module.Entry.Position, Problem: syntax.PastLimit,
		Message: "this kernel is too large for the CPU device once its calls are inlined: call its larger functions from fewer places, as in a loop",
	}
}

func (l *lowerer) declareGlobal(variable *typed.Variable) {
	t := variable.Type
	switch variable.Space {
	case typed.UniformSpace, typed.StorageSpace:
		memory := &flat.Memory{
			Space: flat.Buffer, Index: len(l.program.Buffers), Size: leastSize(t), Writable: variable.Writable, Granule: granule(t),
		}
		l.program.Buffers = append(l.program.Buffers, Global{variable, memory})
		l.variables[variable] = l.whole(memory, t).named(variable)
	case typed.WorkgroupSpace:
		memory := &flat.Memory{Space: flat.Workgroup, Start: l.program.WorkgroupBytes, Writable: true, Granule: wordBytes}
		memory.Size = sizeIn(memory.Space, t)
		l.program.WorkgroupBytes += (memory.Size + 15) &^ 15
		l.program.Shared = append(l.program.Shared, Global{variable, memory})
		l.variables[variable] = l.whole(memory, t).named(variable)
	default:
		if variable.Initial == nil {
			l.declare(variable, nil)
		} else {
			l.declare(variable, variable.Initial)
		}
	}
}

// declare starts the life of an invocation's own variable. Its initial value may be nil, for zero.
func (l *lowerer) declare(variable *typed.Variable, initial typed.Expression) {
	if initial == nil {
		l.variables[variable] = l.zeroed(variable.Type).named(variable)
	} else {
		l.variables[variable] = l.holding(variable.Type, l.expression(initial)).named(variable)
	}
	track(l.variables[variable])
}
