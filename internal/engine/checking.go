package engine

import (
	"errors"
	"fmt"

	"example.com/weft/internal/driver"
)

// On a device that checks its kernels, each operation has a batch to itself, so that a finding marks
// only what that operation was to write.

// Printed is a line that a kernel printed.
type Printed struct {
	// Kernel is the kernel's label.
	Kernel string
	// Line is that of the @print, counting from 1. It is 0 for the note that more lines were left out.
	Line int
	// Invocation is the global_invocation_id of the one that printed.
	Invocation [3]uint32
	Text       string
}

func (p Printed) String() string {
	if p.Line == 0 {
		return p.Kernel + ": " + p.Text
	}
	return fmt.Sprintf("%s:%d (%d, %d, %d): %s", p.Kernel, p.Line, p.Invocation[0], p.Invocation[1], p.Invocation[2], p.Text)
}

// origin is the kernel of one dispatch, as its author knows it.
type origin struct{ label, source string }

// noteOrigin goes with each dispatch.
func (bt *batcher) noteOrigin(label string, p *pipeline) {
	if bt.link.info.Checks {
		bt.open.origins = append(bt.open.origins, origin{label, p.source})
	}
}

// printer returns what takes the lines that a batch prints, or nil if it can print none.
func (bt *batcher) printer(b *batch) func(driver.Printed) {
	origins := b.origins
	if len(origins) == 0 || bt.onPrint == nil {
		return nil
	}
	return func(p driver.Printed) {
		bt.link.later(func() { bt.onPrint(Printed{origins[p.Dispatch].label, p.Line, p.Invocation, p.Text}) })
	}
}

// explain gives the driver's error for a batch a code, and a finding its kernel and its line of source.
func (b *batch) explain(err error) *Error {
	var finding *driver.Finding
	if !errors.As(err, &finding) {
		return Typed("submit", err)
	}
	from := b.origins[finding.Dispatch]
	found := &Error{Code: Check, Op: "dispatch", Message: finding.Message, Kernel: from.label, Line: finding.Line, Column: finding.Column}
	found = found.quoting(from.source)
	found.Message = "kernel '" + from.label + "', " + found.Message
	return found
}
