package typed

// Statement is one of the types in this file that embed [Step].
type Statement interface{ At() Position }

// Step is what every statement has.
type Step struct{ Position Position }

// At implements [Statement].
func (s *Step) At() Position { return s.Position }

// Let gives a value, which may be a pointer, a name.
type Let struct {
	Step
	Value   *Value
	Initial Expression
}

// Var declares a function's variable, and sets it each time that it is reached.
type Var struct {
	Step
	Variable *Variable
	// Initial is nil for zero.
	Initial Expression
}

// Store is an assignment. Pointer is evaluated once, before Value.
type Store struct {
	Step
	Pointer, Value Expression
	// Operator is that of a compound assignment, such as + for += and ++, or empty. The old value is
	// then read before Value is evaluated.
	Operator Operator
}

// Evaluate is a call, or an assignment to _.
type Evaluate struct {
	Step
	Expression Expression
}

// Block is a scope of its own. A for loop is a Block of its initializer and a [Loop].
type Block struct {
	Step
	Body []Statement
}

// If has an "else if" as the only statement of Else.
type If struct {
	Step
	Condition  Expression
	Then, Else []Statement
}

// Switch has exactly one case that is the default.
type Switch struct {
	Step
	Selector Expression
	Cases    []Case
}

// Case is a clause of a [Switch].
type Case struct {
	// Values holds the bits of each selector.
	Values  []uint32
	Default bool
	Body    []Statement
}

// Loop is any loop. The condition of a for or a while is the first statement of Body: an [If] with
// an empty Then, and a [Break] as its Else.
type Loop struct {
	Step
	Body []Statement
	// Continuing may use what Body declares, and BreakIf what either does.
	Continuing []Statement
	// BreakIf may be nil.
	BreakIf Expression
}

// Break leaves the innermost loop or switch.
type Break struct{ Step }

// Continue goes to the innermost loop's Continuing.
type Continue struct{ Step }

// Return leaves the function.
type Return struct {
	Step
	// Value is nil if the function returns nothing.
	Value Expression
}

// Print is a @print comment, or with a Condition an @assert comment. Only a checked kernel has these.
type Print struct {
	Step
	// Condition is nil for @print. An @assert reports its parts if this is false.
	Condition Expression
	// Source is the condition as it was written.
	Source string
	Parts  []Part
}

// Part is an argument of a [Print]: a value, which is no pointer, or else text.
type Part struct {
	Value Expression
	Text  string
}
