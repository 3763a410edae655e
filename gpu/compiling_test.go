package gpu_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
	"example.com/weft/internal/engine"
)

// stalled is a device on which the program that makes sum, from x, waits for its shader.
type stalled struct {
	rig
	fake   *fake.Device
	x, sum *gpu.Buffer
	resume func()
	// submits is how many the driver had had by then.
	submits int
}

func stall(t *testing.T) stalled {
	f := &fake.Device{}
	r := open(t, through(f))
	s := stalled{rig: r, fake: f, x: upload(r, []int32{1, 2})}
	r.ok(r.Synchronize(t.Context()))
	s.resume, s.submits = f.StallCompiles(), f.Counts().Submits
	s.sum = r.runChain(chain(r.shader(sumSource), 100, 8), s.x)
	return s
}

// counts are the driver's, as of all earlier calls.
func (s stalled) counts() fake.Counts {
	s.stats()
	return s.fake.Counts()
}

func (r rig) startReading(b *gpu.Buffer) <-chan error {
	result := make(chan error, 1)
	_, err := r.stream().Readback((*engine.Buffer)(b), 0, make(driver.Bytes, 8), func(err error) { result <- err })
	r.ok(err)
	return result
}

func TestWorkWaitsInOrderForItsShaders(t *testing.T) {
	s := stall(t)
	data := []int32{10, 20}
	s.ok(gpu.Write(t.Context(), s.x, 0, data))
	data[0] = 0
	second := s.runChain(chain(s.shader(sumSource), 2, 8), s.x)
	s.ok(s.x.Close())
	reused := upload(s.rig, []int32{7, 7})
	if c := s.counts(); c.Submits != s.submits || c.Pipelines != 2 || s.stats().Dispatches != 102 {
		t.Fatalf("got %+v", c)
	}
	s.resume()
	holds[int32](s.rig, s.sum, 101, 202)
	holds[int32](s.rig, second, 30, 60)
	holds[int32](s.rig, reused, 7, 7)
	if c := s.counts(); c.Hurried != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestFlushDoesNotWaitForTheCompiler(t *testing.T) {
	s := stall(t)
	s.Flush()
	if c := s.counts(); c.Submits == s.submits || c.Hurried != 1 {
		t.Fatalf("got %+v", c)
	}
	holds[int32](s.rig, s.sum, 101, 202)
}

func TestOnlySoMuchWorkIsHeld(t *testing.T) {
	s := stall(t)
	long := s.runChain(chain(s.shader(sumSource), 33_000, 8), s.x)
	holds[int32](s.rig, long, 33_001, 66_002)
}

func TestALargeUploadGoesAheadOfWorkThatDoesNotUseIt(t *testing.T) {
	const n = 1 << 19
	s := stall(t)
	before := s.counts().Written
	large := upload(s.rig, slices.Repeat([]int32{3}, n))
	if written := s.counts().Written - before; written != 4*n {
		t.Errorf("%d bytes went ahead", written)
	}
	sum := s.runChain(chain(s.shader(sumSource), 1, 8), large)
	s.ok(gpu.Write(t.Context(), large, 0, slices.Repeat([]int32{4}, n/2)))
	s.resume()
	holds[int32](s.rig, sum, 6, 6)
	holds(s.rig, large, append(slices.Repeat([]int32{4}, n/2), slices.Repeat([]int32{3}, n/2)...)...)
}

func TestTheFailureOfAWriteThatWentAheadIsItsOwn(t *testing.T) {
	const n = 1 << 17
	f := &fake.Device{Mode: fake.Late}
	r := open(t, through(f))
	x, large := upload(r, []int32{1, 2}), alloc[int32](r, n)
	r.ok(r.Synchronize(t.Context()))
	resume := f.StallCompiles()
	sum := r.runChain(chain(r.shader(sumSource), 100, 8), x)
	r.stats()
	f.FailNext()
	r.ok(gpu.Write(t.Context(), large, 0, make([]int32, n)))
	r.Flush()
	resume()
	holds[int32](r, sum, 101, 202)
	if _, err := gpu.Readback[int32](t.Context(), large); !errors.Is(err, fake.ErrInjected) {
		t.Errorf("got %v", err)
	}
}

func TestABadShaderSpoilsOnlyItsOutputs(t *testing.T) {
	for _, flush := range []bool{false, true} {
		r := open(t)
		x := upload(r, []int32{1, 2})
		good, bad := chain(r.shader(sumSource), 2, 8), chain(r.shader(strings.Replace(sumSource, "b[at]", "nothing", 1)), 2, 8)
		before, spoilt, after := r.runChain(good, x), r.runChain(bad, x), r.runChain(good, x)
		derived := r.runChain(good, spoilt)
		if flush {
			r.Flush()
		}
		r.unreadable(spoilt, gpu.ErrCompile, "nothing")
		r.unreadable(derived, gpu.ErrCompile, "nothing")
		r.unreadable(r.runChain(bad, x), gpu.ErrCompile, "nothing")
		holds[int32](r, before, 3, 6)
		holds[int32](r, after, 3, 6)
		r.fails(r.Synchronize(t.Context()), gpu.ErrCompile)
	}
}

func TestLossWhileWorkIsHeld(t *testing.T) {
	s := stall(t)
	pending := s.startReading(s.sum)
	s.stats()
	s.fake.Lose()
	s.fails(<-pending, gpu.ErrDeviceLost)
	s.resume()
	s.ok(s.Recover(t.Context(), through(&fake.Device{})))
	s.unreadable(s.sum, gpu.ErrDeviceLost)
	if c := s.counts(); c.Resources != 0 || c.Submits != s.submits {
		t.Errorf("got %+v", c)
	}
}

func TestCloseWhileWorkIsHeld(t *testing.T) {
	s := stall(t)
	pending := s.startReading(s.sum)
	go func() {
		s.eventually("calls are refused", func() bool { return s.Err() != nil })
		s.resume()
	}()
	s.ok(s.Close())
	s.ok(<-pending)
	if c := s.fake.Counts(); c.Resources != 0 {
		t.Errorf("got %+v", c)
	}
}
