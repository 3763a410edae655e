//go:build cgo

package native

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/cogentcore/webgpu/wgpu"

	"example.com/weft/internal/driver"
)

type timestamps = resource[*wgpu.QuerySet]

func (d *device) CreateTimestamps(count int) (driver.Resource, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	queries, err := d.handle.CreateQuerySet(&wgpu.QuerySetDescriptor{Type: wgpu.QueryTypeTimestamp, Count: uint32(count)})
	if err != nil {
		return nil, classify(err)
	}
	if d.tick, err = d.measureTick(queries); err != nil {
		queries.Release()
		return nil, classify(err)
	}
	return &timestamps{d, queries}, nil
}

func (d *device) TickNanoseconds() float64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.tick
}

// measureTick times the GPU's clock against the CPU's, because the binding does not give its period.
func (d *device) measureTick(queries *wgpu.QuerySet) (float64, error) {
	resolved, err := d.handle.CreateBuffer(&wgpu.BufferDescriptor{Size: 8, Usage: wgpu.BufferUsageQueryResolve | wgpu.BufferUsageCopySrc})
	if err != nil {
		return 0, err
	}
	defer resolved.Release()
	staging, err := d.handle.CreateBuffer(&wgpu.BufferDescriptor{Size: 8, Usage: wgpu.BufferUsageMapRead | wgpu.BufferUsageCopyDst})
	if err != nil {
		return 0, err
	}
	defer staging.Release()

	// The first reading only drains the queue and warms it up.
	var ticks [3]uint64
	var times [3]time.Time
	for i := range ticks {
		if i == 2 {
			time.Sleep(50 * time.Millisecond)
		}
		err := d.run(func(encoder *wgpu.CommandEncoder) error {
			return cmp.Or(encodePass(beginTimedPass(encoder, queries, 0), nil, nil), encoder.ResolveQuerySet(queries, 0, 1, resolved, 0),
				encoder.CopyBufferToBuffer(resolved, 0, staging, 0, 8))
		})
		if err != nil {
			return 0, err
		}
		times[i] = time.Now()
		mapped := mapForReading(staging, 8)
		for mapped.pending() {
			d.handle.Poll(true, nil)
		}
		ok := mapped.succeeded()
		mapped.free()
		if !ok {
			return 0, errors.New("could not read the GPU's clock")
		}
		ticks[i] = binary.LittleEndian.Uint64(staging.GetMappedRange(0, 8))
		if err := staging.Unmap(); err != nil {
			return 0, err
		}
	}
	tick := float64(times[2].Sub(times[1])) / float64(max(ticks[2]-ticks[1], 1))
	// Most clocks tick in nanoseconds; for them the measurement could only add noise.
	if math.Abs(tick-1) < 0.25 {
		return 1, nil
	}
	return tick, nil
}
