package typed

import "example.com/weft/internal/shader/syntax"

// Position is a place in the source.
type Position = syntax.Position

// Error is a fault in a shader.
type Error = syntax.Error

// Module is a compute entry point with all that it uses, and nothing else.
type Module struct {
	Entry         *Function
	WorkgroupSize [3]int
	// SubgroupSize is what @subgroup_size asks for, or 0.
	SubgroupSize int
	// Functions lists each function after those that it calls, so Entry is last.
	Functions []*Function
	Globals   []*Variable
}

// Function is a function of the shader's own.
type Function struct {
	Name       string
	Position   Position
	Parameters []*Value
	// Result is nil if it returns nothing.
	Result *Type
	Body   []Statement
}

// Value is a parameter or a let. Its name may be shadowed; its identity is its pointer.
type Value struct {
	Name string
	Type *Type
	// Inputs names the built-in value in an entry point's parameter, or in each member if that is a struct.
	Inputs []string
}

// Variable is a var. Its name may be shadowed; its identity is its pointer.
type Variable struct {
	Name     string
	Position Position
	// Type is the type that is stored.
	Type     *Type
	Space    Space
	Writable bool
	// Borrowed is set if & is applied to it, or to a part of it.
	Borrowed bool
	// Group and Binding are those of a uniform or storage variable.
	Group, Binding int
	// Initial is a private variable's first value, or nil for zero.
	Initial *Constant
}
