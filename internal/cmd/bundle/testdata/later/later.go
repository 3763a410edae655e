// Package later is moved to a part.
package later

import "runtime"

type Shape interface{ Area() int }

type square struct{ side, _ int }

func (s square) Area() int { return s.side * s.side }

func newSquare(side int) Shape { return square{side: side} }

// Shapes is set up before the part is there.
var Shapes = map[string]Shape{"square": newSquare(7)}

// Descend grows its stack, collects garbage and yields, which unwinds and resumes it.
func Descend(n int, kept *int, through func(int) int) int {
	if n == 0 {
		runtime.GC()
		return *kept
	}
	return Descend(n-1, &n, through) + through(*kept)
}

var missing Shape = (*square)(nil)

// Recovers has the runtime parse a function's name.
func Recovers() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	return missing.Area() < 0
}
