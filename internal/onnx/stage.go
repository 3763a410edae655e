package onnx

import (
	"bytes"
	"slices"

	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

const (
	// maxPlans is how many arrangements of shapes a stage keeps a plan for.
	maxPlans = 32
	// A stage whose last plan was replayed this often is planned whole for new shapes too.
	replaysWorthAPlan = 12
	// A stage that has finer ones is planned whole again once it has had the same shapes this often in a row.
	repeatsBeforePlanning = 64
)

// A stage is some steps that are planned and replayed together, unless it says otherwise.
type stage struct {
	*operator.Part
	// interpreted is set if the steps are evaluated anew in each run.
	interpreted bool
	// lazy is set if what it makes is computed only when something needs that.
	lazy bool
	// instead, if set, always run in its place.
	instead []*stage
	// finer, if set, run in its place where it has no plan. They keep the steps whose shapes change, such as those
	// around a cache that grows, apart from the others, whose plans then go on serving.
	finer []*stage
	// changing is set if it is one of those whose shapes do.
	changing bool

	plans *plans
	// survey is of each step when the stage was last planned, and replays counts the runs since.
	survey  []surveyed
	replays int
	// missed is the last key that had no plan, and repeats says how often in a row.
	missed  ir.Key
	repeats int
}

type surveyed struct {
	// hash is of the keys of what the step read.
	hash uint64
	// folded is set if it made no node.
	folded bool
}

// plans keeps up to maxPlans of them.
type plans struct {
	// recent has the one that was used last first.
	recent []*plan
}

// A plan is a stage's work for one key of the values that it reads.
type plan struct {
	key     ir.Key
	routine *run.Routine
	// made has each value that the stage makes if that is known, and otherwise only its type.
	made []plannedValue
}

type plannedValue struct {
	*operator.Value
	computed bool
}

// prefersFiner notes a key that has no plan.
func (s *stage) prefersFiner(key ir.Key) bool {
	if !bytes.Equal(key, s.missed) {
		s.missed, s.repeats = append(s.missed[:0], key...), 0
	}
	s.repeats++
	return s.finer != nil && s.repeats <= repeatsBeforePlanning
}

// find returns nil if there is none.
func (l *plans) find(key ir.Key) *plan {
	for i, p := range l.recent {
		if bytes.Equal(p.key, key) {
			copy(l.recent[1:], l.recent[:i])
			l.recent[0] = p
			return p
		}
	}
	return nil
}

func (l *plans) keep(p *plan) {
	l.forget(maxPlans - 1)
	l.recent = slices.Insert(l.recent, 0, p)
}

// forget keeps the count that were used last.
func (l *plans) forget(count int) {
	count = min(count, len(l.recent))
	for _, p := range l.recent[count:] {
		p.routine.Release()
	}
	l.recent = slices.Delete(l.recent, count, len(l.recent))
}

func nodesOf(values []*operator.Value) []*ir.Node {
	nodes := make([]*ir.Node, 0, len(values))
	for _, v := range values {
		if v.Node != nil {
			nodes = append(nodes, v.Node)
		}
	}
	return nodes
}

// play takes values as [operator.Program.Plain] gives them.
func (p *plan) play(reads []*operator.Value) []*operator.Value {
	results, made := p.routine.Play(nodesOf(reads)), make([]*operator.Value, len(p.made))
	for i, v := range p.made {
		if made[i] = v.Value; v.computed {
			made[i], results = operator.Tensor(v.Type, results[0]), results[1:]
		}
	}
	return made
}
