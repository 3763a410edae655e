package tensor

import (
	"context"
	"math"
	"runtime"
	"slices"
	"strconv"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/optim"
	"example.com/weft/internal/tensor/run"
)

// Optimizer updates parameters by their gradients. It keeps its own hold on them, and frees those that
// it replaces.
type Optimizer struct {
	runtime *run.Runtime
	state   *optim.Optimizer
	count   int
}

// Zero, in an optimiser's options, means 0 where a zero field would mean the default.
const Zero = math.SmallestNonzeroFloat64

// SGDOptions set up [SGD]. A zero LearningRate means 0.01.
type SGDOptions struct {
	LearningRate, Momentum, WeightDecay float64
	ByParam                             *ByParam
}

// AdamOptions set up [Adam]. Zero fields mean 0.001, 0.9, 0.999, 1e-8 and no decay; see [Zero].
type AdamOptions struct {
	LearningRate, Beta1, Beta2, Epsilon, WeightDecay float64
	ByParam                                          *ByParam
}

// ByParam has the options that differ between parameters. Each list is nil, or has an entry for each.
type ByParam struct {
	// Frozen parameters never change, and take no memory for moments.
	Frozen []bool
	// WeightDecay takes the place of the optimiser's own, which must be left out.
	WeightDecay []float64
}

func override(setting *float64, option float64) {
	if option == Zero {
		*setting = 0
	} else if option != 0 {
		*setting = option
	}
}

// SGD returns a stochastic gradient descent optimiser.
func SGD(params []*Tensor, o SGDOptions) (*Optimizer, error) {
	s := optim.SGD()
	override(&s.LearningRate, o.LearningRate)
	override(&s.Momentum, o.Momentum)
	override(&s.WeightDecay, o.WeightDecay)
	return newOptimizer(params, s, o.ByParam)
}

// Adam returns an Adam optimiser. Its weight decay is decoupled, as in AdamW.
func Adam(params []*Tensor, o AdamOptions) (*Optimizer, error) {
	s := optim.Adam()
	override(&s.LearningRate, o.LearningRate)
	override(&s.Beta1, o.Beta1)
	override(&s.Beta2, o.Beta2)
	override(&s.Epsilon, o.Epsilon)
	override(&s.WeightDecay, o.WeightDecay)
	return newOptimizer(params, s, o.ByParam)
}

func newOptimizer(params []*Tensor, s optim.Settings, each *ByParam) (*Optimizer, error) {
	if each != nil {
		s.Frozen, s.WeightDecays = slices.Clone(each.Frozen), slices.Clone(each.WeightDecay)
	}
	r, err := runtimeOfAll("optimizer", params)
	if err != nil {
		return nil, err
	}
	o := &Optimizer{runtime: r, count: len(params)}
	if err := do(r, "optimizer", func(c *call) { o.state = optim.New(r, c.useAll(params), s) }); err != nil {
		return nil, err
	}
	runtime.AddCleanup(o, (*optim.Optimizer).Dispose, o.state)
	return o, nil
}

// Params returns the present parameters as new tensors, in scope if that is not nil.
func (o *Optimizer) Params(scope *Scope) (params []*Tensor) {
	err := do(o.runtime, "params", func(c *call) {
		c.scope = scope
		params = c.give(o.state.Parameters()...)
	})
	if err != nil {
		return slices.Repeat([]*Tensor{{err: err}}, o.count)
	}
	return params
}

// Step queues one update, with a gradient for each parameter.
func (o *Optimizer) Step(ctx context.Context, gradients []*Tensor) error {
	return o.StepWithRate(ctx, gradients, nil)
}

// StepWithRate is Step with a learning rate that replaces the optimiser's for this step, unless it is nil.
func (o *Optimizer) StepWithRate(ctx context.Context, gradients []*Tensor, rate Operand) error {
	err := doOn(ctx, o.runtime, "step", func(c *call) { o.state.Step(c.useAll(gradients), c.useIfSet(rate)) })
	return refusing(ctx, o.runtime, err)
}

// State returns all that a step changes, as new tensors, in scope if that is not nil. Their names are those of
// a file that JavaScript saves for an array of parameters: params.0, firstMoments.0, secondMoments.0 and steps.
func (o *Optimizer) State(scope *Scope) (state map[string]*Tensor, err error) {
	err = do(o.runtime, "state", func(c *call) {
		c.scope = scope
		values := c.give(o.state.State()...)
		state = named(o.stateNames(len(values)), values)
	})
	return state, err
}

func (o *Optimizer) stateNames(count int) (names []string) {
	for _, list := range [...]string{"params.", "firstMoments.", "secondMoments."} {
		for i := range o.count {
			names = append(names, list+strconv.Itoa(i))
		}
	}
	return append(names, "steps")[:count]
}

// Restore goes back to a state that an optimiser like this one gave. It leaves those tensors as they are.
func (o *Optimizer) Restore(ctx context.Context, state map[string]*Tensor) error {
	err := doOn(ctx, o.runtime, "restore", func(c *call) {
		var values []*ir.Node
		for _, name := range o.stateNames(len(o.state.State())) {
			if state[name] == nil {
				ir.Refuse("the state lacks '%s'", name)
			}
			values = append(values, c.use(state[name]))
		}
		if len(state) != len(values) {
			ir.Refuse("this optimiser's state has %d tensors, not %d", len(values), len(state))
		}
		o.state.Restore(values)
	})
	return refusing(ctx, o.runtime, err)
}

// Close frees the optimiser's state, and its hold on the parameters.
func (o *Optimizer) Close() error {
	o.state.Dispose()
	return nil
}
