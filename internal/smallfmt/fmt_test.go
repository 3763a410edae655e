package fmt_test

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	small "example.com/weft/internal/smallfmt"
)

func TestAgreesWithTheStandardPackage(t *testing.T) {
	const format = "%d%% %d %s %s %q %v %v %v %v %v %v %v"
	args := []any{-1, uint32(7), time.Second, "a", "é\n", 1e6, 0.1, true, [3]int{1, 2}, []int{}, io.EOF, nil}
	if got, want := small.Sprintf(format, args...), fmt.Sprintf(format, args...); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := small.Sprint(args...), fmt.Sprint(args...); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if err := small.Errorf("%w: %w", io.EOF, io.ErrNoProgress); !errors.Is(err, io.EOF) || !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("%v does not wrap both", err)
	}
}
