package cpu

import (
	"testing"
	"time"
)

func TestOnlyLargeDispatchesAreShared(t *testing.T) {
	var p pace
	if threads, chunk := p.share(1000, 4); threads != 4 || chunk > 10 {
		t.Errorf("unknown work gets %d threads, in chunks of %d", threads, chunk)
	}
	p.note(1000, 100*time.Microsecond)
	for _, c := range []struct{ groups, mostThreads, threads, chunk int }{
		{100, 8, 1, 100},
		{1000, 8, 3, 20},
		{128_000, 8, 8, 1000},
		{100_000_000, 8, 8, 10_000},
		{100_000, 1, 1, 10_000},
	} {
		if threads, chunk := p.share(c.groups, c.mostThreads); threads != c.threads || chunk != c.chunk {
			t.Errorf("%+v: got %d threads, in chunks of %d", c, threads, chunk)
		}
	}
	// One cheap dispatch does not make it forget a dear one.
	p.note(2, time.Second)
	p.note(1000, time.Microsecond)
	if threads, chunk := p.share(3, 8); threads != 3 || chunk != 1 {
		t.Errorf("dear workgroups get %d threads, in chunks of %d", threads, chunk)
	}
}
