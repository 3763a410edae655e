//go:build js

package remote

import (
	"errors"
	"fmt"
	"math"
	"syscall/js"
	"time"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/browser"
)

// The engine may wait for the verdict on a buffer of this size, so it does not stay in the outbox until the next submit.
const urgentBytes = 1 << 20

// proxy is the page's end.
type proxy struct {
	out      outbox
	info     driver.Info
	listener js.Func
	onLost   func(error)
	lastID   int
	pending  map[int]call
}

// call waits for its answer. Only a batch has the other fields.
type call struct {
	done    func(error)
	maps    []driver.Mapping
	onPrint func(driver.Printed)
}

// Connect returns the device behind a port that has been greeted.
func Connect(port js.Value) driver.Device {
	p := &proxy{out: outbox{port: port}, info: open(port.Get("greeting")).info(), pending: map[int]call{}}
	p.listener = js.FuncOf(func(_ js.Value, args []js.Value) any {
		if args[0].Type() == js.TypeString {
			p.onLost(fmt.Errorf("%w (its worker failed: %s)", driver.ErrLost, args[0].String()))
		} else {
			p.receive(open(args[0]))
		}
		return nil
	})
	return p
}

func (p *proxy) Info() driver.Info                   { return p.info }
func (p *proxy) Poll()                               {}
func (p *proxy) TickNanoseconds() float64            { return 1 }
func (p *proxy) HurryPipeline(driver.Pipeline) error { return nil }
func (p *proxy) After(delay time.Duration, f func()) { browser.After(delay, f) }

// OnLost also starts to listen: before it the engine waits for nothing.
func (p *proxy) OnLost(f func(error)) {
	p.onLost = f
	p.out.port.Call("listen", p.listener)
}

// Close ends the worker, whatever it is doing.
func (p *proxy) Close() {
	p.out.port.Call("close")
	p.listener.Release()
}

func (p *proxy) receive(in *inbox) {
	for len(in.script) > 0 {
		verb, id := in.int(), in.int()
		waiting := p.pending[id]
		switch verb {
		case answer:
			delete(p.pending, id)
			waiting.done(in.error())
		case mapped:
			waiting.maps[in.int()].Buffer.(*resource).mapped = in.array()
		case printed:
			waiting.onPrint(driver.Printed{
				Dispatch: in.int(), Line: in.int(), Invocation: [3]uint32{in.uint32(), in.uint32(), in.uint32()}, Text: in.text(),
			})
		}
	}
}

// resource is anything that the worker has made.
type resource struct {
	proxy *proxy
	id    int
	// mapped is a Uint8Array of a buffer's bytes, from when its batch is done until they are read.
	mapped js.Value
}

// create starts the record of a call that makes a resource.
func (p *proxy) create(verb int) *resource {
	p.lastID++
	p.out.ints(verb, p.lastID)
	return &resource{proxy: p, id: p.lastID}
}

func (r *resource) Release() { r.proxy.out.ints(release, r.id) }

// idOf is 0 for nil.
func idOf(of driver.Resource) int {
	if r, ok := of.(*resource); ok {
		return r.id
	}
	return 0
}

func (r *resource) Read(to driver.Memory) error {
	from := r.mapped
	r.mapped = js.Undefined()
	switch to := to.(type) {
	case driver.JSBytes:
		if to.LenNow() != to.Size {
			return driver.ErrDetached
		}
		to.Array.Call("set", from.Call("subarray", 0, to.Size))
	case driver.Bytes:
		js.CopyBytesToGo(to, from)
	}
	return nil
}

func (r *resource) Write(driver.Memory) error { return errors.ErrUnsupported }

func (p *proxy) CreateBuffer(size int, usage driver.Usage, verdict func(error)) (driver.Buffer, error) {
	b := p.create(createBuffer)
	p.out.ints(size, int(usage))
	p.pending[b.id] = call{done: verdict}
	if size >= urgentBytes {
		p.out.post()
	}
	return b, nil
}

func (p *proxy) CreatePipeline(desc driver.PipelineDescriptor, verdict func(error)) (driver.Pipeline, error) {
	pipeline := p.create(createPipeline)
	p.out.text(desc.Label)
	p.out.text(desc.Source)
	p.out.text(desc.Entry)
	p.out.bool(desc.Generated)
	p.out.ints(len(desc.Constants))
	for name, value := range desc.Constants {
		bits := math.Float64bits(value)
		p.out.text(name)
		p.out.ints(int(bits>>32), int(uint32(bits)))
	}
	p.out.ints(len(desc.Groups))
	for _, slots := range desc.Groups {
		p.out.ints(len(slots))
		for _, slot := range slots {
			p.out.ints(slot.Index, int(slot.Kind))
		}
	}
	p.pending[pipeline.id] = call{done: verdict}
	p.out.post()
	return pipeline, nil
}

func (p *proxy) CreateBindGroup(pipeline driver.Pipeline, index int, entries []driver.Entry) (driver.Resource, error) {
	group := p.create(createBindGroup)
	p.out.ints(idOf(pipeline), index, len(entries))
	for _, entry := range entries {
		p.out.ints(entry.Index, idOf(entry.Buffer), entry.Size, entry.Padding)
	}
	return group, nil
}

func (p *proxy) CreateTimestamps(count int) (driver.Resource, error) {
	queries := p.create(createTimestamps)
	p.out.ints(count)
	return queries, nil
}

func (p *proxy) WriteBuffer(to driver.Buffer, offset int, data driver.Memory) error {
	copied := uint8Array.New(data.Len())
	switch data := data.(type) {
	case driver.JSBytes:
		if data.LenNow() != data.Size {
			return driver.ErrDetached
		}
		copied.Call("set", data.Array)
	case driver.Bytes:
		js.CopyBytesToJS(copied, data)
	}
	p.out.ints(writeBuffer, idOf(to), offset)
	p.out.arrays = append(p.out.arrays, copied)
	return nil
}

func (p *proxy) Submit(batch *driver.Batch, done func(error)) error {
	p.lastID++
	p.out.ints(submit, p.lastID, len(batch.Commands))
	for i := range batch.Commands {
		c := &batch.Commands[i]
		p.out.ints(int(c.Op), int(c.Index), int(c.Grid[0]), int(c.Grid[1]), int(c.Grid[2]),
			idOf(c.Resource), idOf(c.From), idOf(c.To), c.FromOffset, c.ToOffset, c.Size)
	}
	p.out.ints(len(batch.Offsets))
	for _, offset := range batch.Offsets {
		p.out.ints(int(offset))
	}
	p.out.ints(len(batch.Maps))
	for _, m := range batch.Maps {
		p.out.ints(idOf(m.Buffer), m.Size)
	}
	p.out.ints(idOf(batch.Ring))
	p.out.bytes(batch.RingData)
	p.out.bool(batch.OnPrint != nil)
	p.pending[p.lastID] = call{done, append([]driver.Mapping(nil), batch.Maps...), batch.OnPrint}
	p.out.post()
	return nil
}
