package engine

import "example.com/weft/internal/driver"

// guarded turns a driver's panic into the error of that one call.
type guarded struct{ driver.Device }

func catch(err *error) {
	if value := recover(); value != nil {
		*err = panicError{value}
	}
}

func (g guarded) CreateBuffer(size int, usage driver.Usage, verdict func(error)) (_ driver.Buffer, err error) {
	defer catch(&err)
	return g.Device.CreateBuffer(size, usage, verdict)
}

func (g guarded) CreatePipeline(desc driver.PipelineDescriptor, verdict func(error)) (_ driver.Pipeline, err error) {
	defer catch(&err)
	return g.Device.CreatePipeline(desc, verdict)
}

func (g guarded) HurryPipeline(p driver.Pipeline) (err error) {
	defer catch(&err)
	return g.Device.HurryPipeline(p)
}

func (g guarded) CreateBindGroup(p driver.Pipeline, group int, entries []driver.Entry) (_ driver.Resource, err error) {
	defer catch(&err)
	return g.Device.CreateBindGroup(p, group, entries)
}

func (g guarded) CreateTimestamps(count int) (_ driver.Resource, err error) {
	defer catch(&err)
	return g.Device.CreateTimestamps(count)
}

func (g guarded) WriteBuffer(to driver.Buffer, offset int, data driver.Memory) (err error) {
	defer catch(&err)
	return g.Device.WriteBuffer(to, offset, data)
}

func (g guarded) Submit(batch *driver.Batch, done func(error)) (err error) {
	defer catch(&err)
	return g.Device.Submit(batch, done)
}

func (b *block) readMapped(to driver.Memory) (err error) {
	defer catch(&err)
	return b.buffer.Read(to)
}

func (b *block) writeMapped(from driver.Memory) (err error) {
	defer catch(&err)
	return b.buffer.Write(from)
}
