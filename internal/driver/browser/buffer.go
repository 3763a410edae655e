//go:build js

package browser

import (
	"fmt"
	"syscall/js"

	"example.com/weft/internal/driver"
)

type buffer struct {
	device *device
	value  js.Value
	usage  driver.Usage
	slot   slot
	// wrapped marks the page's own buffer.
	wrapped bool
	// trusted is set once the buffer is known to be valid, and while the page cannot have destroyed it.
	trusted, exposed bool
}

func (d *device) CreateBuffer(size int, usage driver.Usage, verdict func(error)) (driver.Buffer, error) {
	b := &buffer{device: d, usage: usage}
	scopes, err := d.scoped(func() {
		desc := object.New()
		desc.Set("size", size)
		desc.Set("usage", uint32(usage))
		desc.Set("mappedAtCreation", usage&driver.MapWrite != 0)
		b.value = d.value.Call("createBuffer", desc)
	}, validation, outOfMemory)
	if err != nil {
		return nil, err
	}
	d.report(scopes, nil, func(err error) {
		b.trusted = err == nil && !b.exposed
		verdict(err)
	})
	return b, nil
}

var spared = js.Global().Get("WeakSet").New()

// Spare keeps an exposed GPUBuffer from being destroyed on its release, since the page may still use it.
// The browser frees it when nothing does.
func Spare(object js.Value) { spared.Call("add", object) }

func (b *buffer) Release() {
	isSpared := b.exposed && spared.Call("has", b.value).Bool()
	b.slot.free()
	if !b.wrapped && !isSpared {
		b.value.Call("destroy")
	}
}

// mapMode relies on the map modes having the values of the usages.
func (b *buffer) mapMode() uint32 { return uint32(b.usage & (driver.MapRead | driver.MapWrite)) }

func (b *buffer) mapped(size int) js.Value {
	return uint8Array.New(b.device.methods.getMappedRange.Invoke(b.value, 0, (size+3)&^3), 0, size)
}

func (b *buffer) Read(to driver.Memory) (err error) {
	defer guard(&err)
	m := &b.device.methods
	switch to := to.(type) {
	case driver.JSBytes:
		if to.LenNow() != to.Size {
			return fmt.Errorf("%w: into was detached or resized before the data arrived", driver.ErrRefused)
		}
		if relay := b.device.relay; relay != nil {
			relay.read.Invoke(b.value, to.Array, to.Size)
			return nil
		}
		m.setBytes.Invoke(to.Array, b.mapped(to.Size))
	case driver.Bytes:
		js.CopyBytesToGo(to, b.mapped(len(to)))
	}
	m.unmap.Invoke(b.value)
	return nil
}

func (b *buffer) Write(from driver.Memory) (err error) {
	defer guard(&err)
	m := &b.device.methods
	switch from := from.(type) {
	case driver.JSBytes:
		if relay := b.device.relay; relay != nil {
			relay.write.Invoke(b.device.value, b.value, from.Array, from.Size)
			return nil
		}
		m.setBytes.Invoke(b.mapped(from.Size), from.Array)
	case driver.Bytes:
		js.CopyBytesToJS(b.mapped(len(from)), from)
	}
	_, err = b.device.scoped(func() { m.unmap.Invoke(b.value) }, validation)
	return err
}

func (d *device) WriteBuffer(to driver.Buffer, offset int, data driver.Memory) (err error) {
	defer guard(&err)
	var source js.Value
	switch data := data.(type) {
	case driver.JSBytes:
		source = data.Array
	case driver.Bytes:
		source = d.carry(data)
	}
	b := to.(*buffer)
	write := func() { d.methods.writeBuffer.Invoke(d.queue, b.value, offset, source, 0, data.Len()) }
	if !b.trusted || data.Len() > keptCarrierBytes {
		return d.checked(write)
	}
	write()
	return nil
}

const keptCarrierBytes = 256 << 10

// carry returns a Uint8Array that starts with data. It is valid until the next call.
func (d *device) carry(data []byte) js.Value {
	if d.bytes.IsUndefined() {
		d.bytes = uint8Array.New(keptCarrierBytes)
	}
	carrier := d.bytes
	if len(data) > keptCarrierBytes {
		carrier = uint8Array.New(len(data))
	}
	js.CopyBytesToJS(carrier, data)
	return carrier
}
