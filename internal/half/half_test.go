package half

import (
	"math"
	"testing"
)

func TestEveryHalfSurvivesARoundTrip(t *testing.T) {
	for h := range 1 << 16 {
		if f := ToFloat(uint16(h)); !math.IsNaN(f) && FromFloat(f) != uint16(h) {
			t.Fatalf("%#x became %v, then %#x", h, f, FromFloat(f))
		}
	}
}

func TestRounding(t *testing.T) {
	for f, want := range map[float64]uint16{
		1: 0x3C00, -2: 0xC000, 65504: 0x7BFF, 65519.9: 0x7BFF, 65520: 0x7C00, 0x1p-25: 0, 0x1.8p-24: 2,
		1 + 0x1p-11: 0x3C00, 1 + 0x1p-11 + 0x1p-40: 0x3C01, 2 - 0x1p-12: 0x4000,
	} {
		if got := FromFloat(f); got != want {
			t.Errorf("FromFloat(%v) = %#x, want %#x", f, got, want)
		}
	}
}
