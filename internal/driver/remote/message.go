//go:build js

// Package remote carries the driver's calls to a device in a worker, and its answers back. It decides nothing.
//
// Both ends have a port, from js/cpu. A message is a script of records, each a verb and its
// operands, with arrays of bulk data beside it. Both ends are of one build, so they trust each other.
package remote

import (
	"encoding/binary"
	"errors"
	"syscall/js"
	"time"

	"example.com/weft/internal/driver"
)

// The verbs of the page. Each is followed by the ID of a resource or a batch.
const (
	createBuffer = iota
	createPipeline
	createBindGroup
	createTimestamps
	release
	writeBuffer
	submit
)

// The verbs of the worker, also followed by an ID.
const (
	// answer has the call's error.
	answer = iota
	// mapped goes with an array of a buffer's bytes.
	mapped
	printed
)

// The kinds of error.
const (
	noError = iota
	plainError
	outOfMemory
	shaderError
	finding
)

var (
	array      = js.Global().Get("Array")
	uint8Array = js.Global().Get("Uint8Array")
)

// outbox gathers the next message.
type outbox struct {
	port   js.Value
	script []byte
	arrays []any
}

// ints adds numbers from 0 to the largest uint32.
func (o *outbox) ints(values ...int) {
	for _, value := range values {
		o.script = binary.LittleEndian.AppendUint32(o.script, uint32(value))
	}
}

func (o *outbox) bool(value bool) {
	if value {
		o.ints(1)
	} else {
		o.ints(0)
	}
}

func (o *outbox) bytes(value []byte) {
	o.ints(len(value))
	o.script = append(o.script, value...)
}

func (o *outbox) text(value string) { o.bytes([]byte(value)) }

func (o *outbox) error(err error) {
	var compiling *driver.ShaderError
	var found *driver.Finding
	switch {
	case err == nil:
		o.ints(noError)
		return
	case errors.As(err, &compiling):
		o.ints(shaderError, compiling.Line, compiling.Column)
		o.bool(compiling.PastLimit)
	case errors.As(err, &found):
		o.ints(finding, found.Dispatch, found.Line, found.Column)
	case errors.Is(err, driver.ErrOutOfMemory):
		o.ints(outOfMemory)
	default:
		o.ints(plainError)
	}
	o.text(err.Error())
}

// post sends what has been gathered, and gives the arrays away.
func (o *outbox) post() {
	if len(o.script) == 0 {
		return
	}
	script := uint8Array.New(len(o.script))
	js.CopyBytesToJS(script, o.script)
	o.port.Call("post", array.Call("of", append([]any{script}, o.arrays...)...))
	o.script, o.arrays = o.script[:0], nil
}

// inbox is what is left of a message.
type inbox struct {
	script []byte
	// arrays is the message, whose first array is the script.
	arrays js.Value
	taken  int
}

func open(message js.Value) *inbox {
	script := message.Index(0)
	in := &inbox{script: make([]byte, script.Length()), arrays: message}
	js.CopyBytesToGo(in.script, script)
	return in
}

func (in *inbox) int() int {
	value := binary.LittleEndian.Uint32(in.script)
	in.script = in.script[4:]
	return int(value)
}

func (in *inbox) uint32() uint32 { return uint32(in.int()) }
func (in *inbox) bool() bool     { return in.int() != 0 }
func (in *inbox) text() string   { return string(in.bytes()) }

func (in *inbox) bytes() (value []byte) {
	size := in.int()
	value, in.script = in.script[:size], in.script[size:]
	return value
}

func (in *inbox) array() js.Value {
	in.taken++
	return in.arrays.Index(in.taken)
}

func (in *inbox) error() error {
	switch in.int() {
	case noError:
		return nil
	case shaderError:
		return &driver.ShaderError{Line: in.int(), Column: in.int(), PastLimit: in.bool(), Message: in.text()}
	case finding:
		return &driver.Finding{Dispatch: in.int(), Line: in.int(), Column: in.int(), Message: in.text()}
	case outOfMemory:
		return shortage(in.text())
	}
	return errors.New(in.text())
}

// shortage is [driver.ErrOutOfMemory] in the worker's words.
type shortage string

func (s shortage) Error() string { return string(s) }
func (shortage) Unwrap() error   { return driver.ErrOutOfMemory }

// The worker's first message has the parts of its Info that mean something on the CPU.

func (o *outbox) info(info driver.Info) {
	for _, text := range []string{info.Vendor, info.Architecture, info.Description, info.Backend} {
		o.text(text)
	}
	o.ints(info.Threads, int(info.BatchDelay), len(info.Features))
	for _, feature := range info.Features {
		o.text(feature)
	}
	o.bool(info.Checks)
	for _, limit := range driver.Named(&info.Limits) {
		o.ints(*limit.Value)
	}
}

func (in *inbox) info() driver.Info {
	info := driver.Info{
		Vendor: in.text(), Architecture: in.text(), Description: in.text(), Backend: in.text(),
		Threads: in.int(), BatchDelay: time.Duration(in.int()), Software: true, CPU: true,
	}
	for range in.int() {
		info.Features = append(info.Features, in.text())
	}
	info.Checks = in.bool()
	for _, limit := range driver.Named(&info.Limits) {
		*limit.Value = in.int()
	}
	return info
}
