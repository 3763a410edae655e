package operator_test

import (
	"testing"

	"example.com/weft/gpu"
)

func open(t *testing.T) *gpu.Device {
	t.Helper()
	d, err := gpu.Open(t.Context(), gpu.NoAutotune())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func checkNothingLeaks(t *testing.T, d *gpu.Device) {
	t.Helper()
	if stats, err := d.Stats(t.Context()); err != nil || stats.LiveBuffers != 0 {
		t.Errorf("%d buffers are left: %v", stats.LiveBuffers, err)
	}
}
