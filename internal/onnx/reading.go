package onnx

import (
	"sync"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/tensor/ir"
)

// reading is what a run is waiting for.
type reading struct {
	// need's tensors are held. data has their bytes, once Read has called back.
	need *operator.Need
	data []driver.Bytes
}

// readInput is an input's known value, and the Serial of the node that had it.
type readInput struct {
	serial uint64
	value  *operator.Value
}

// ask reports whether there is a need.
func (r *Run) ask(need *operator.Need) bool {
	if need != nil {
		for _, n := range need.Tensors {
			n.Hold()
		}
	}
	r.need = need
	return need != nil
}

// Read starts the readbacks that Resume has asked for. done is called once, perhaps at once or on another
// goroutine, and must not enter the runtime.
func (r *Run) Read(done func(error)) {
	var mu sync.Mutex // guards left and failure
	var failure error
	left := len(r.need.Tensors)
	r.model.device.Evaluate(r.need.Tensors...)
	for _, n := range r.need.Tensors {
		into := make(driver.Bytes, n.Bytes())
		r.data = append(r.data, into)
		r.model.device.Readback(n, into, func(err error) {
			mu.Lock()
			defer mu.Unlock()
			if left--; failure == nil {
				failure = err
			}
			if left == 0 {
				done(failure)
			}
		})
	}
}

// supply hands over what has been read.
func (r *Run) supply() {
	for i, data := range r.data {
		r.need.Supply(i, data)
	}
	r.dropNeed()
}

func (r *Run) dropNeed() {
	if r.need != nil {
		for _, n := range r.need.Tensors {
			r.model.device.Release(n)
		}
	}
	r.reading = reading{}
}

// askForDeciding reports whether any of the deciding values that a stage reads are yet to be read back.
func (r *Run) askForDeciding(s *stage) bool {
	var unknown []*operator.Value
	for _, at := range s.Reads {
		if !r.course.deciding[at] {
			continue
		}
		v := r.values[at]
		if known := r.recalled(v.input, v.Value); known != v.Value {
			r.model.program.Release(v.Value)
			v.Value = known
		}
		if r.isUnread(v.Value) {
			unknown = append(unknown, v.Value)
		}
	}
	return unknown != nil && r.ask(operator.NeedOf(unknown))
}

func (r *Run) isUnread(v *operator.Value) bool {
	return v.Node != nil && v.Node.Size > 0 && v.Node.Size <= operator.MaxFolded && !v.IsKnown()
}

// recalled returns an input as known numbers without a node, if that takes no readback, and otherwise v itself.
func (r *Run) recalled(input string, v *operator.Value) *operator.Value {
	m := r.model
	if number := r.given.numbers[input]; number != nil {
		return number
	}
	if input == "" || v.Node == nil || ir.Product(v.Shape) > operator.MaxFolded {
		return v
	}
	if v.IsKnown() {
		m.lastRead[input] = readInput{v.Node.Serial, m.program.Plain(v)}
	}
	if last := m.lastRead[input]; last.value != nil && last.serial == v.Node.Serial {
		return last.value
	}
	return v
}
