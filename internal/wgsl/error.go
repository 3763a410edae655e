package wgsl

import "fmt"

// Limits on what [Parse] reads. Both are far above real shaders; they keep time and stack bounded.
const (
	MaxSourceBytes = 4 << 20
	MaxNesting     = 256
)

// Problem says whose mistake an [Error] is.
type Problem int

// The kinds of problem.
const (
	BadSource   Problem = iota // the text is not valid WGSL
	BadArgument                // an entry name, constant or value does not suit the module
	PastLimit                  // the text passes MaxSourceBytes or MaxNesting, or uses what Weft lacks
)

// Error is the error type of this package.
type Error struct {
	Problem Problem
	// Line and Column count from 1, in UTF-16 units as editors do. They are 0 without a position.
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message)
}

// failAt unwinds the reader to the nearest catch, which keeps its recursive code free of checks.
func failAt(source string, offset int, problem Problem, format string, args ...any) {
	line, column := position(source, offset)
	panic(&Error{Problem: problem, Line: line, Column: column, Message: fmt.Sprintf(format, args...)})
}

func failArgument(format string, args ...any) {
	panic(&Error{Problem: BadArgument, Message: fmt.Sprintf(format, args...)})
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

func position(source string, offset int) (line, column int) {
	line, column = 1, 1
	for i, r := range source[:offset] {
		switch {
		case r == '\n' && i > 0 && source[i-1] == '\r':
		case isLineBreak(r):
			line, column = line+1, 1
		case r > 0xFFFF:
			column += 2
		default:
			column++
		}
	}
	return line, column
}

// Line returns line n of source, counting from 1 by WGSL's line breaks, or "" past the end.
func Line(source string, n int) string {
	source = trimByteOrderMark(source)
	line, start := 1, 0
	for i, r := range source {
		if !isLineBreak(r) {
			continue
		}
		if r != '\n' || i == 0 || source[i-1] != '\r' {
			if line == n {
				return source[start:i]
			}
			line++
		}
		start = i + len(string(r))
	}
	if line == n {
		return source[start:]
	}
	return ""
}
