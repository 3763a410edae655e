package engine

import "example.com/weft/internal/driver"

// pipeline is a compiled entry point, or one that is being compiled.
type pipeline struct {
	handle driver.Pipeline
	id     uint64
	groups []groupLayout
	// source is the text that errors quote.
	source string

	// usable is set once a batch that uses the pipeline need not wait for it.
	usable bool
	// judged is set once the compiler has said whether it failed.
	judged    bool
	failure   *Error
	onVerdict []func()
}

type groupLayout struct {
	id    uint64
	slots []driver.Slot
	// bindings gives each slot's index in a kernel's bindings.
	bindings []int
	// last is the bind group of the previous dispatch, which is often that of the next.
	last *bindGroup
}

func (p *pipeline) whenJudged(f func()) {
	if p.judged {
		f()
	} else {
		p.onVerdict = append(p.onVerdict, f)
	}
}

func (p *pipeline) judge(failure *Error) {
	p.judged, p.usable = true, true
	if p.failure == nil {
		p.failure = failure
	}
	callbacks := p.onVerdict
	p.onVerdict = nil
	for _, f := range callbacks {
		f()
	}
}

// hurry makes the pipeline usable ahead of its verdict.
func (p *pipeline) hurry(device driver.Device) {
	if p.usable {
		return
	}
	p.usable = true
	if err := device.HurryPipeline(p.handle); err != nil {
		p.failure = Typed("compile", err)
	}
}

// worthRetrying reports whether the pipeline failed for a cause that may pass.
func (p *pipeline) worthRetrying() bool { return p.failure != nil && p.failure.Code != Compile }
