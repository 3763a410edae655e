package engine

import "cmp"

// effect is what one operation does to the trust in values.
//
// A browser reports a failed batch long after later ones were submitted. So marks are not moved when
// work is recorded: each batch logs its effects, and they are replayed in order as batches retire.
type effect struct {
	op     string
	stream *Stream
	// whole means that the operation replaces all that it writes, and so clears an old mark.
	whole bool
	// leaves means that the result leaves Weft's buffers, so a marked input is an error of the stream.
	leaves bool
	// starved means that the operation did not run, because an input had no memory.
	starved bool
	// cause is set if the operation failed while it was recorded.
	cause *Error
	// verdict, if set, receives the reason not to trust the result.
	verdict **Error
	// reads and writes count the effect's contents in the batch's log.
	reads, writes int32
}

// batch is the engine's record of one submit.
type batch struct {
	serial  uint64
	effects []effect
	// contents holds each effect's reads, then its writes.
	contents []*content
	weight   int
	// risk identifies the things outside our control that could make the batch fail.
	risk uint64
	// compiling are its pipelines that had no verdict when it was recorded.
	compiling []*pipeline
	callbacks []func(*Error)
	// origins has an entry for each dispatch, on a device that checks.
	origins []origin

	// unfinished counts the submits that it waits for: its own, and those of writes that went ahead.
	unfinished int
	failure    *Error
	// blame is a better explanation than the driver's, should the batch fail.
	blame *Error
}

func (b *batch) log(e *effect, reads, writes []*content) {
	e.reads, e.writes = int32(len(reads)), int32(len(writes))
	b.effects = append(b.effects, *e)
	b.contents = append(append(b.contents, reads...), writes...)
}

// then calls f when the batch retires, with the batch's own failure.
func (b *batch) then(f func(*Error)) { b.callbacks = append(b.callbacks, f) }

func (b *batch) fail(err *Error) {
	if b.failure == nil {
		b.failure = cmp.Or(b.blame, err)
	}
}

func (b *batch) replay() {
	contents := b.contents
	for i := range b.effects {
		e := &b.effects[i]
		reads, writes := contents[:e.reads], contents[e.reads:e.reads+e.writes]
		contents = contents[e.reads+e.writes:]

		cause := e.cause
		if cause == nil && b.failure != nil && e.op != "" {
			cause = b.failure.during(e.op)
		}
		own := cause != nil
		for _, c := range reads {
			if c.mark != nil {
				cause = c.mark
				break
			}
		}
		if cause == nil && e.starved {
			own, cause = true, &Error{Code: Backend, Op: e.op, Message: "an input was never given a value"}
		}
		if (own || e.leaves && cause != nil) && e.stream != nil && e.verdict == nil {
			e.stream.note(cause)
		}
		if e.verdict != nil && *e.verdict == nil {
			*e.verdict = cause
		}
		for _, c := range writes {
			if e.whole || c.mark == nil {
				c.mark = cause
			}
		}
	}
}

// reset readies the batch for reuse, without keeping its contents alive.
func (b *batch) reset() {
	clear(b.effects)
	clear(b.contents)
	*b = batch{effects: b.effects[:0], contents: b.contents[:0]}
}
