// Package syntax reads WGSL text into a tree. It knows the grammar, and nothing of what names mean.
//
// [Parse] takes time linear in the source, and refuses what passes [MaxSourceBytes] or [MaxNesting].
package syntax

import "fmt"

// Limits on a module. Both are above those of browsers; they keep time and stack bounded.
const (
	MaxSourceBytes = 4 << 20
	MaxNesting     = 1024
)

// Position is a place in the source. Both numbers count from 1, and columns are in UTF-16 units, as in browsers.
type Position struct{ Line, Column int }

// Start returns p, and so gives each node that embeds a Position the method of [Node].
func (p Position) Start() Position { return p }

// Problem says whose mistake an [Error] is.
type Problem int

// The kinds of problem.
const (
	BadSource   Problem = iota // the text is not valid WGSL
	BadArgument                // an entry point's name or a constant does not suit the module
	PastLimit                  // the text passes a limit, or uses what this compiler lacks
)

// Error is the error type of every pass of the compiler. Its Position is zero if it has no place in the source.
type Error struct {
	Position
	Problem Problem
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message)
}

// Fail unwinds a pass to its [Catch], which keeps recursive code free of checks.
func Fail(at Position, problem Problem, format string, args ...any) {
	panic(&Error{Position: at, Problem: problem, Message: fmt.Sprintf(format, args...)})
}

// Catch, when deferred, stores the error of a [Fail] in *err.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

func fail(at Position, format string, args ...any) { Fail(at, BadSource, format, args...) }
