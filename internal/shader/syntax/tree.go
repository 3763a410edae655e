package syntax

// Node is any part of the tree. Its position is where it starts, or that of its name if it declares one.
type Node interface{ Start() Position }

// File is a whole module.
type File struct {
	Enables, Requires []*Name
	Diagnostics       []*Attribute // the directives, in the shape of the attribute of that name
	// Decls holds *Variable, *Function, *Struct, *Alias and *ConstAssert, in the order of the source.
	Decls []Node
}

// Attribute is @Name or @Name(Args).
type Attribute struct {
	Position
	Name string
	Args []Expr
}

// Variable is a declaration with var, let, const or override. In a function it is a statement.
type Variable struct {
	Position
	Attributes []*Attribute
	Keyword    string
	Template   []Expr // the address space and access mode of a var
	Name       string
	Type       *Name // may be nil
	Value      Expr  // may be nil
}

// Field is a member of a struct, or a parameter.
type Field struct {
	Position
	Attributes []*Attribute
	Name       string
	Type       *Name
}

// Function declares a function.
type Function struct {
	Position
	Attributes []*Attribute
	Name       string
	Params     []*Field
	Result     *Field // has no name, and may be nil
	Body       *Block
}

// Struct declares a struct.
type Struct struct {
	Position
	Name    string
	Members []*Field
}

// Alias gives a type another name.
type Alias struct {
	Position
	Name string
	Type *Name
}

// ConstAssert is a declaration, or a statement.
type ConstAssert struct {
	Position
	Condition Expr
}

// Expr is one of the expression types below. Parentheses leave no node.
type Expr interface {
	Node
	isExpr()
}

type (
	// Name is an identifier, perhaps with a template list. It may name a value, a type or an enumerant.
	Name struct {
		Position
		Name     string
		Template []Expr
	}
	// BoolLiteral is true or false.
	BoolLiteral struct {
		Position
		Value bool
	}
	// IntLiteral is a whole number, whose Suffix is 'i', 'u' or 0.
	IntLiteral struct {
		Position
		Value  int64
		Suffix byte
	}
	// FloatLiteral is a finite number, whose Suffix is 'f', 'h' or 0. It is not yet rounded to that type.
	FloatLiteral struct {
		Position
		Value  float64
		Suffix byte
		Hex    bool
	}
	// Text is quoted text, which only the arguments of a [Debug] may be.
	Text struct {
		Position
		Value string
	}
	// Unary is one of - ! ~ * & before X.
	Unary struct {
		Position
		Op string
		X  Expr
	}
	// Binary is X Op Y.
	Binary struct {
		Position
		Op   string
		X, Y Expr
	}
	// Call calls a function, or makes a value of a type. It is also a statement.
	Call struct {
		Position
		Callee *Name
		Args   []Expr
	}
	// Index is X[Index].
	Index struct {
		Position
		X, Index Expr
	}
	// Member is X.Name: a member of a struct, or components of a vector.
	Member struct {
		Position
		X    Expr
		Name string
	}
)

func (*Name) isExpr()         {}
func (*BoolLiteral) isExpr()  {}
func (*IntLiteral) isExpr()   {}
func (*FloatLiteral) isExpr() {}
func (*Text) isExpr()         {}
func (*Unary) isExpr()        {}
func (*Binary) isExpr()       {}
func (*Call) isExpr()         {}
func (*Index) isExpr()        {}
func (*Member) isExpr()       {}

// Stmt is one of the statement types below, or a *Variable, *ConstAssert or *Call.
type Stmt interface {
	Node
	isStmt()
}

type (
	// Block is statements between braces.
	Block struct {
		Position
		Attributes []*Attribute
		List       []Stmt
		End        Position // just after the last statement
	}
	// Assign is Target = Value, or Target Op= Value. Target is nil for _.
	Assign struct {
		Position
		Target Expr
		Op     string
		Value  Expr
	}
	// Increment is Target++ or Target--, whose Op is + or -.
	Increment struct {
		Position
		Target Expr
		Op     string
	}
	// If has an Else that is nil, an *If or a *Block.
	If struct {
		Position
		Attributes []*Attribute
		Condition  Expr
		Then       *Block
		Else       Stmt
	}
	// Switch has attributes before its keyword, and before its brace.
	Switch struct {
		Position
		Attributes, BodyAttributes []*Attribute
		Value                      Expr
		Cases                      []*Case
	}
	// Loop may have a Continuing block, which may end with BreakIf.
	Loop struct {
		Position
		Attributes       []*Attribute
		Body, Continuing *Block
		BreakIf          Expr
	}
	// For is also a while statement, which has only a Condition. All but Body may be nil.
	For struct {
		Position
		Attributes   []*Attribute
		Init, Update Stmt
		Condition    Expr
		Body         *Block
	}
	// Return may have no Value.
	Return struct {
		Position
		Value Expr
	}
	// Jump is break, continue or discard.
	Jump struct {
		Position
		Keyword string
	}
	// Debug is a comment that prints, or with a Condition one that asserts. See [Options].
	Debug struct {
		Position
		Condition Expr
		Source    string // the condition as it was written
		Args      []Expr
	}
)

// Case is a clause of a switch. A nil among its Selectors stands for default.
type Case struct {
	Position
	Selectors []Expr
	Body      *Block
}

func (*Variable) isStmt()    {}
func (*ConstAssert) isStmt() {}
func (*Call) isStmt()        {}
func (*Block) isStmt()       {}
func (*Assign) isStmt()      {}
func (*Increment) isStmt()   {}
func (*If) isStmt()          {}
func (*Switch) isStmt()      {}
func (*Loop) isStmt()        {}
func (*For) isStmt()         {}
func (*Return) isStmt()      {}
func (*Jump) isStmt()        {}
func (*Debug) isStmt()       {}
