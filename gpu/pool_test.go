package gpu_test

import (
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
)

const (
	mebibyte = 1 << 20
	// usualPoolBytes is what the pool of a small device may always keep.
	usualPoolBytes = 128 * mebibyte
)

func smallDevice() *fake.Device {
	return &fake.Device{Edit: func(info *driver.Info) { info.Limits.MaxBufferSize = 128 * mebibyte }}
}

func TestALoopReusesIntermediatesPastThePoolsUsualSize(t *testing.T) {
	f := smallDevice()
	r := open(t, through(f))
	program, x := chain(r.shader(sumSource), 4, 80*mebibyte), upload(r, []int32{1, 2})
	step := func() int {
		out := r.runChain(program, x)
		holds[int32](r, out, 5, 10)
		r.ok(out.Close())
		return f.Counts().Buffers
	}
	warm := step()
	for range 4 {
		if made := step() - warm; made != 0 {
			t.Fatalf("made %d more buffers", made)
		}
		f.PassTime()
	}
	if pooled := r.stats().PooledBytes; pooled < 160*mebibyte {
		t.Fatalf("pooled %d bytes", pooled)
	}
	r.eventually("the pool shrinks when idle", func() bool {
		f.PassTime()
		return r.stats().PooledBytes <= usualPoolBytes
	})
}

func TestALargePoolRespectsTheMemoryLimit(t *testing.T) {
	const limit = 170 * mebibyte
	r := open(t, through(smallDevice()), gpu.MemoryLimit(limit))
	holds[int32](r, r.runChain(chain(r.shader(sumSource), 4, 80*mebibyte), upload(r, []int32{1, 2})), 5, 10)
	alloc[uint8](r, 20*mebibyte)
	if s := r.stats(); s.LiveBytes+s.PooledBytes > limit || s.PooledBytes == 0 {
		t.Errorf("got %+v", s)
	}
}

func TestALargePoolEmptiesWhenMemoryRunsOut(t *testing.T) {
	f := smallDevice()
	f.Memory = 165 * mebibyte
	r := open(t, through(f))
	holds[int32](r, r.runChain(chain(r.shader(sumSource), 4, 80*mebibyte), upload(r, []int32{1, 2})), 5, 10)
	alloc[uint8](r, 100*mebibyte)
	if s := r.stats(); s.PooledBytes != 0 {
		t.Errorf("got %+v", s)
	}
}
