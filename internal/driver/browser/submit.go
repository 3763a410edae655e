//go:build js

package browser

import (
	"syscall/js"
	"unsafe"

	"example.com/weft/internal/driver"
)

// methods are the WebGPU calls of the hot path. See [method].
type methods struct {
	pushErrorScope, popErrorScope, createBindGroup, createCommandEncoder js.Value
	submit, writeBuffer, onSubmittedWorkDone                             js.Value
	beginComputePass, copyBufferToBuffer, clearBuffer, finish            js.Value
	setPipeline, setBindGroup, dispatch, dispatchIndirect, end           js.Value
	mapAsync, getMappedRange, unmap, setBytes                            js.Value
}

// bindMethods takes them from objects made for the purpose, because in Node WebGPU's classes are not globals.
func bindMethods(device js.Value) methods {
	queue := device.Get("queue")
	encoder := device.Call("createCommandEncoder")
	pass := encoder.Call("beginComputePass")
	defer pass.Call("end")
	buffer := device.Call("createBuffer", dict{"size": 0, "usage": uint32(driver.MapRead)})
	defer buffer.Call("destroy")
	return methods{
		pushErrorScope:       method(device, "pushErrorScope"),
		popErrorScope:        method(device, "popErrorScope"),
		createBindGroup:      method(device, "createBindGroup"),
		createCommandEncoder: method(device, "createCommandEncoder"),
		submit:               method(queue, "submit"),
		writeBuffer:          method(queue, "writeBuffer"),
		onSubmittedWorkDone:  method(queue, "onSubmittedWorkDone"),
		beginComputePass:     method(encoder, "beginComputePass"),
		copyBufferToBuffer:   method(encoder, "copyBufferToBuffer"),
		clearBuffer:          method(encoder, "clearBuffer"),
		finish:               method(encoder, "finish"),
		setPipeline:          method(pass, "setPipeline"),
		setBindGroup:         method(pass, "setBindGroup"),
		dispatch:             method(pass, "dispatchWorkgroups"),
		dispatchIndirect:     method(pass, "dispatchWorkgroupsIndirect"),
		end:                  method(pass, "end"),
		mapAsync:             method(buffer, "mapAsync"),
		getMappedRange:       method(buffer, "getMappedRange"),
		unmap:                method(buffer, "unmap"),
		setBytes:             method(uint8Array.New(), "set"),
	}
}

func (d *device) Submit(batch *driver.Batch, done func(error)) error {
	if d.canRelay(batch) {
		return d.relay.submit(d, batch, done)
	}
	m := &d.methods
	var waits []js.Value
	var reading js.Value // the last mapping for a readback, if there is one
	scopes, err := d.scoped(func() {
		if size := len(batch.RingData); size > 0 {
			m.writeBuffer.Invoke(d.queue, valueOf(batch.Ring), 0, d.carry(batch.RingData), 0, size)
		}
		d.carryOffsets(batch.Offsets)
		encoder := m.createCommandEncoder.Invoke(d.value)
		d.encode(encoder, batch.Commands)
		m.submit.Invoke(d.queue, array.New(m.finish.Invoke(encoder)))
		for _, mapping := range batch.Maps {
			b := mapping.Buffer.(*buffer)
			waits = append(waits, m.mapAsync.Invoke(b.value, b.mapMode(), 0, mapping.Size))
			if b.usage&driver.MapRead != 0 {
				reading = waits[len(waits)-1]
			}
		}
		// A buffer is mapped only when the submit that used it has finished.
		if len(waits) == 0 {
			waits = append(waits, m.onSubmittedWorkDone.Invoke(d.queue))
		}
	}, validation)
	scopes, d.scopes = append(d.scopes, scopes...), nil
	if err != nil {
		return err
	}
	switch {
	case reading.IsUndefined():
	case d.relay != nil:
		d.relay.nudger.Call("until", d.queue, reading, d.info.Software)
	default:
		done = d.nudger.until(done)
	}
	d.report(scopes, waits, done)
	return nil
}

func (d *device) carryOffsets(offsets []uint32) {
	if len(offsets) == 0 {
		return
	}
	if len(offsets) > d.offsetsSize {
		d.offsetsSize = 2 * len(offsets)
		d.offsets = js.Global().Get("Uint32Array").New(d.offsetsSize)
		d.offsetBytes = uint8Array.New(d.offsets.Get("buffer"))
	}
	js.CopyBytesToJS(d.offsetBytes, unsafe.Slice((*byte)(unsafe.Pointer(&offsets[0])), 4*len(offsets)))
}

func valueOf(b driver.Buffer) js.Value { return b.(*buffer).value }

func (d *device) encode(encoder js.Value, commands []driver.Command) {
	m := &d.methods
	var pass, nextPass js.Value
	endPass := func() {
		if !pass.IsUndefined() {
			m.end.Invoke(pass)
			pass = js.Undefined()
		}
	}
	for i := range commands {
		c := &commands[i]
		if !c.Op.InPass() {
			endPass()
		} else if pass.IsUndefined() {
			pass, nextPass = m.beginComputePass.Invoke(encoder, nextPass), js.Undefined()
		}
		switch c.Op {
		case driver.SetPipeline:
			m.setPipeline.Invoke(pass, c.Resource.(*pipeline).value)
		case driver.SetBindGroup:
			if group := c.Resource.(*resource).value; c.Size == 0 {
				m.setBindGroup.Invoke(pass, c.Index, group)
			} else {
				m.setBindGroup.Invoke(pass, c.Index, group, d.offsets, c.FromOffset, c.Size)
			}
		case driver.Dispatch:
			m.dispatch.Invoke(pass, c.Grid[0], c.Grid[1], c.Grid[2])
		case driver.DispatchIndirect:
			m.dispatchIndirect.Invoke(pass, valueOf(c.From), c.FromOffset)
		case driver.Copy:
			m.copyBufferToBuffer.Invoke(encoder, valueOf(c.From), c.FromOffset, valueOf(c.To), c.ToOffset, c.Size)
		case driver.Clear:
			m.clearBuffer.Invoke(encoder, valueOf(c.To), c.ToOffset, c.Size)
		case driver.StartTimer:
			nextPass = js.ValueOf(dict{"timestampWrites": dict{
				"querySet": c.Resource.(*destroyable).value, "beginningOfPassWriteIndex": c.Index, "endOfPassWriteIndex": c.Index + 1,
			}})
		case driver.ResolveTimers:
			encoder.Call("resolveQuerySet", c.Resource.(*destroyable).value, 0, c.Size, valueOf(c.To), 0)
		case driver.CopyFromImage:
			image := c.Resource.(*image)
			encoder.Call("copyTextureToBuffer", dict{"texture": image.texture}, rowsIn(c.To, c.Size), image.size())
		case driver.CopyToImage:
			image := c.Resource.(*image)
			encoder.Call("copyBufferToTexture", rowsIn(c.From, c.Size), dict{"texture": image.texture}, image.size())
		}
	}
	endPass()
}
