// Package onnx runs ONNX models on the tensors of package tensor.
//
// A model becomes ordinary tensor operations, so it fuses, can be differentiated, and shares buffers with
// kernels before and after it. Its int64 values are I32 here, and its float16 values are F32 where the adapter
// has no f16.
package onnx

import (
	"context"
	"maps"
	"runtime"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/onnx"
	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/tensor"
)

// Model is a loaded model. It is safe for concurrent use. Its memory is freed by [Model.Close], or some time
// after it has become garbage.
type Model struct {
	runtime *run.Runtime
	model   *onnx.Model
	weights map[string]*tensor.Tensor
}

// Value is an input or an output, as the model's file declares it.
type Value struct {
	Name string
	// DType is the type of its tensors on this device, if Typed is set. A file need not say.
	DType tensor.DType
	Typed bool
	// Shape is nil if the file does not say.
	Shape []Dimension
}

// Dimension is the size of an axis.
type Dimension struct {
	// Size is -1 if it is not fixed.
	Size int
	// Name, if set, is the symbol that stands for the size.
	Name string
}

// Inputs are tensors by name. A number stands for an input of one element.
type Inputs map[string]tensor.Operand

// CallOptions set up [Model.Call].
type CallOptions struct {
	// Weights are tensors to use in place of some of the model's own.
	Weights map[string]*tensor.Tensor
}

// Inputs describes what the model takes.
func (m *Model) Inputs() []Value { return describe(m.model.Inputs) }

// Outputs describes what the model gives.
func (m *Model) Outputs() []Value { return describe(m.model.Outputs) }

func describe(values []onnx.Value) []Value {
	described := make([]Value, len(values))
	for i, v := range values {
		described[i] = Value{Name: v.Name, DType: tensor.DType(v.DType), Typed: v.Typed}
		if v.Shape != nil {
			described[i].Shape = []Dimension{}
		}
		for _, d := range v.Shape {
			described[i].Shape = append(described[i].Shape, Dimension(d))
		}
	}
	return described
}

// Weights returns the float tensors that [Model.Call] can replace. They last until the model is closed.
func (m *Model) Weights() map[string]*tensor.Tensor { return maps.Clone(m.weights) }

// Run queues the model's work, and returns its outputs by name. It waits for the GPU only where a shape or a
// branch rests on a value. If an input is in a scope, so are the outputs.
func (m *Model) Run(ctx context.Context, inputs Inputs) (outputs map[string]*tensor.Tensor, err error) {
	const op = "run"
	if err := m.awaitRelief(ctx, op); err != nil {
		return nil, err
	}
	var started *onnx.Run
	defer func() {
		if started != nil {
			started.Dispose()
		}
	}()
	for {
		read := make(chan error, 1)
		err := m.do(ctx, op, func(c run.Call) {
			// This also tells the call which scope the outputs are in.
			nodes := nodesOf(c, inputs)
			if started == nil {
				started = m.model.Start(nodes)
			}
			if started.Resume() {
				outputs = byName(m.model.OutputNames, c.Tensors(started.Outputs()...))
				return
			}
			if stage, inService := m.runtime.Device().StageOf(ctx); inService && stage == engine.Downstream {
				ir.Refuse("the model has to read a value back, and a service cannot wait for its own stage: run it outside")
			}
			started.Read(func(err error) { read <- err })
		})
		if err != nil || outputs != nil {
			return outputs, err
		}
		if err := await(ctx, read); err != nil {
			return nil, err
		}
	}
}

// Call is the model as tensor operations: it is lazy, and works under gradients, vmap and recordings. It refuses
// a model that Run would have to read back for.
func (m *Model) Call(inputs Inputs, o CallOptions) (outputs map[string]*tensor.Tensor, err error) {
	err = m.do(context.Background(), "call", func(c run.Call) {
		outputs = byName(m.model.OutputNames, c.Tensors(m.model.Call(nodesOf(c, inputs), nodesOf(c, o.Weights))...))
	})
	return outputs, err
}

// Close frees the weights and the plans, after the runs that have begun. Closing it again does nothing.
func (m *Model) Close() error {
	for _, weight := range m.weights {
		_ = weight.Close() // it never fails
	}
	m.model.Dispose()
	return nil
}

func (m *Model) do(ctx context.Context, op string, f func(run.Call)) error {
	// Its cleanup must not dispose the model under the call.
	defer runtime.KeepAlive(m)
	return face().Call(ctx, m.runtime, op, f)
}

func (m *Model) awaitRelief(ctx context.Context, op string) error {
	if m == nil || m.runtime == nil {
		return engine.Errorf(gpu.ErrArgument, op, "expected a model from Load")
	}
	return m.runtime.AwaitRelief(ctx, op)
}

func await(ctx context.Context, ended <-chan error) error {
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func nodesOf[T any](c run.Call, operands map[string]T) map[string]*ir.Node {
	nodes := make(map[string]*ir.Node, len(operands))
	for _, name := range order.Keys(operands) {
		nodes[name] = c.Node(operands[name])
	}
	return nodes
}

func byName(names []string, tensors []any) map[string]*tensor.Tensor {
	named := make(map[string]*tensor.Tensor, len(names))
	for i, name := range names {
		named[name] = tensors[i].(*tensor.Tensor)
	}
	return named
}
