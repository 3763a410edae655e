package operator

import (
	"strings"

	"example.com/weft/internal/tensor/primitive"
)

// The newest versions of the domains.
const (
	newestOpset          = 28
	newestMicrosoftOpset = 1
)

const (
	microsoftDomain = "com.microsoft"
	// microsoft starts the name of an operator of that domain.
	microsoft = microsoftDomain + "."
)

// operator is a row of a family's table.
type operator struct {
	name string
	// inputs is the least and the most that a node may have.
	inputs span
	// moreOutputs is how many may follow the first.
	moreOutputs int
	// attributes lists all that any version has, and a node with another is refused. "name=a|b" lists the
	// values that are supported, and "name=type" stands for the element types. A star marks one that is required.
	attributes string
	run        func(*call)
	// unsupported, if set, names a use that the attributes do not tell, or returns "". It gets each input that the
	// file fixes, and nil for the others.
	unsupported func(s *step, fixed []*Value) string
	// function serves the operators that share a run.
	function primitive.Function
	traits   trait
}

type span struct{ least, most int }

// many stands for any number of inputs or outputs.
const many = 1 << 20

type trait uint8

const (
	// random operators give other values each time.
	random trait = 1 << iota
	// measuring operators look only at their input's shape.
	measuring
	// settled operators need on the CPU all their inputs but the first.
	settled
	// precomputed operators are worth their memory, where their inputs are constants.
	precomputed
	// spreading operators make a tensor as large as a shape says.
	spreading
	// blind operators never need an input's elements on the CPU, and blindToFirst ones never need their first's.
	blind
	blindToFirst
)

func (o *operator) is(t trait) bool { return o.traits&t != 0 }

type family struct {
	title     string
	operators []operator
}

func families() []family {
	return []family{
		{"Arithmetic and logic", elementwiseOperators},
		{"Activations", activationOperators},
		{"Types and constants", creationOperators},
		{"Shapes", shapeOperators},
		{"Slices and joins", sliceOperators},
		{"Gathers and scatters", indexingOperators},
		{"Reductions and sorting", reductionOperators},
		{"Products", productOperators},
		{"Convolutions and pools", windowOperators},
		{"Resampling", resamplingOperators},
		{"Normalisations", normOperators},
		{"Recurrent layers", recurrentOperators},
		{"Attention", attentionOperators},
		{"Quantisation", quantizedOperators},
		{"Signals", signalOperators},
		{"Losses", lossOperators},
		{"Branches, loops and sequences", controlOperators},
	}
}

func operatorsByName() map[string]*operator {
	byName := map[string]*operator{}
	for _, f := range families() {
		for i := range f.operators {
			byName[f.operators[i].name] = &f.operators[i]
		}
	}
	return byName
}

// attributeRule is one entry of an operator's attributes.
type attributeRule struct {
	name     string
	required bool
	// values is empty if any will do.
	values string
}

func (o *operator) rules() (rules []attributeRule) {
	for rest := o.attributes; rest != ""; {
		var entry string
		var rule attributeRule
		entry, rest, _ = strings.Cut(rest, " ")
		entry, rule.required = strings.CutPrefix(entry, "*")
		rule.name, rule.values, _ = strings.Cut(entry, "=")
		rules = append(rules, rule)
	}
	return rules
}
