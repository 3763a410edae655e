//go:build js

package remote

import (
	"cmp"
	"fmt"
	"math"
	"syscall/js"

	"example.com/weft/internal/driver"
)

// server is the worker's end.
type server struct {
	device driver.Device
	out    outbox
	// resources lacks those that could not be made.
	resources map[int]driver.Resource
	// missing is set when the current record names one of those.
	missing error
	// failedWrite is for the next batch to report.
	failedWrite error
	batch       driver.Batch
}

// Serve greets the page with the device's description, and then answers each of its messages, which all end in a
// call that has an answer, with one. The device must call back before its calls return.
func Serve(port js.Value, device driver.Device) {
	s := &server{device: device, out: outbox{port: port}, resources: map[int]driver.Resource{}}
	port.Call("listen", js.FuncOf(func(_ js.Value, args []js.Value) any {
		for in := open(args[0]); len(in.script) > 0; {
			s.obey(in)
		}
		s.out.post()
		return nil
	}))
	s.out.info(device.Info())
	s.out.post()
}

func (s *server) obey(in *inbox) {
	s.missing = nil
	switch verb, id := in.int(), in.int(); verb {
	case createBuffer:
		done := s.answerer(id)
		if b, err := s.device.CreateBuffer(in.int(), driver.Usage(in.int()), done); err != nil {
			done(err)
		} else {
			s.resources[id] = b
		}
	case createPipeline:
		done := s.answerer(id)
		if p, err := s.device.CreatePipeline(in.descriptor(), done); err != nil {
			done(err)
		} else {
			s.resources[id] = p
		}
	case createBindGroup:
		s.createBindGroup(id, in)
	case createTimestamps:
		if queries, err := s.device.CreateTimestamps(in.int()); err == nil {
			s.resources[id] = queries
		}
	case release:
		if r := s.resources[id]; r != nil {
			delete(s.resources, id)
			r.Release()
		}
	case writeBuffer:
		to, offset, data := s.buffer(id), in.int(), in.array()
		err := s.missing
		if err == nil {
			err = s.device.WriteBuffer(to, offset, driver.JSBytes{Array: data, Size: data.Length()})
		}
		s.failedWrite = cmp.Or(s.failedWrite, err)
	case submit:
		s.submit(id, in)
	}
}

func (s *server) answerer(id int) func(error) {
	return func(err error) {
		s.out.ints(answer, id)
		s.out.error(err)
	}
}

var errMissing = fmt.Errorf("%w: the work uses a buffer that got none", driver.ErrOutOfMemory)

// resource is nil for the ID 0.
func (s *server) resource(id int) driver.Resource {
	if id == 0 {
		return nil
	}
	found := s.resources[id]
	if found == nil {
		s.missing = errMissing
	}
	return found
}

func (s *server) buffer(id int) driver.Buffer {
	b, _ := s.resource(id).(driver.Buffer)
	return b
}

func (in *inbox) descriptor() driver.PipelineDescriptor {
	desc := driver.PipelineDescriptor{Label: in.text(), Source: in.text(), Entry: in.text(), Generated: in.bool(), Constants: map[string]float64{}}
	for range in.int() {
		name, high, low := in.text(), uint64(in.int()), uint64(in.int())
		desc.Constants[name] = math.Float64frombits(high<<32 | low)
	}
	for range in.int() {
		var slots []driver.Slot
		for range in.int() {
			slots = append(slots, driver.Slot{Index: in.int(), Kind: driver.SlotKind(in.int())})
		}
		desc.Groups = append(desc.Groups, slots)
	}
	return desc
}

// createBindGroup leaves a failure for the batch that uses the group to report.
func (s *server) createBindGroup(id int, in *inbox) {
	pipeline, index := s.resource(in.int()), in.int()
	entries := make([]driver.Entry, in.int())
	for i := range entries {
		entries[i] = driver.Entry{Index: in.int(), Buffer: s.buffer(in.int()), Size: in.int(), Padding: in.int()}
	}
	if s.missing != nil {
		return
	}
	if group, err := s.device.CreateBindGroup(pipeline, index, entries); err == nil {
		s.resources[id] = group
	}
}

func (s *server) readBatch(id int, in *inbox) *driver.Batch {
	b := &s.batch
	*b = driver.Batch{Commands: b.Commands[:0], Offsets: b.Offsets[:0]}
	for range in.int() {
		b.Commands = append(b.Commands, driver.Command{
			Op: driver.Op(in.int()), Index: in.uint32(), Grid: [3]uint32{in.uint32(), in.uint32(), in.uint32()},
			Resource: s.resource(in.int()), From: s.buffer(in.int()), To: s.buffer(in.int()),
			FromOffset: in.int(), ToOffset: in.int(), Size: in.int(),
		})
	}
	for range in.int() {
		b.Offsets = append(b.Offsets, in.uint32())
	}
	for range in.int() {
		b.Maps = append(b.Maps, driver.Mapping{Buffer: s.buffer(in.int()), Size: in.int()})
	}
	b.Ring, b.RingData = s.buffer(in.int()), in.bytes()
	if prints := in.bool(); prints {
		b.OnPrint = func(p driver.Printed) {
			s.out.ints(printed, id, p.Dispatch, p.Line, int(p.Invocation[0]), int(p.Invocation[1]), int(p.Invocation[2]))
			s.out.text(p.Text)
		}
	}
	return b
}

func (s *server) submit(id int, in *inbox) {
	batch := s.readBatch(id, in)
	done := func(err error) {
		for i := 0; i < len(batch.Maps) && err == nil; i++ {
			data := driver.JSBytes{Array: uint8Array.New(batch.Maps[i].Size), Size: batch.Maps[i].Size}
			err = batch.Maps[i].Buffer.Read(data)
			s.out.ints(mapped, id, i)
			s.out.arrays = append(s.out.arrays, data.Array)
		}
		s.answerer(id)(err)
	}
	err := cmp.Or(s.missing, s.failedWrite)
	if s.failedWrite = nil; err == nil {
		err = s.device.Submit(batch, done)
	}
	if err != nil {
		done(err)
	}
}
