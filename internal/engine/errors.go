package engine

import (
	"errors"
	"fmt"
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// Code is the class of an [Error]. It is itself an error, for errors.Is.
type Code string

// The codes.
const (
	Unavailable Code = "unavailable"
	Argument    Code = "argument"
	Compile     Code = "compile"
	Limit       Code = "limit"
	OutOfMemory Code = "out-of-memory"
	Disposed    Code = "disposed"
	DeviceLost  Code = "device-lost"
	Backend     Code = "backend"
	Check       Code = "check"
)

func (c Code) Error() string { return string(c) }

// Error is every failure of the runtime.
type Error struct {
	Code Code
	// Op names the call that failed.
	Op      string
	Message string
	// Line and Column place a compile error or a finding in the source, counting from 1.
	Line, Column int
	// Kernel is the label of the kernel that a finding is in.
	Kernel string
	cause  error
}

func (e *Error) Error() string { return "weft: " + e.Op + ": " + e.Message }

// Is matches the error's [Code].
func (e *Error) Is(target error) bool { return target == e.Code }

// Unwrap returns the error that this one was made from, if any.
func (e *Error) Unwrap() error { return e.cause }

// Errorf returns an [*Error].
func Errorf(code Code, op, format string, args ...any) error {
	return &Error{Code: code, Op: op, Message: fmt.Sprintf(format, args...)}
}

// Typed gives any failure a code and the name of an operation. An [*Error] keeps its own.
func Typed(op string, err error) *Error {
	var typed *Error
	if errors.As(err, &typed) {
		return typed
	}
	typed = &Error{Code: Backend, Op: op, Message: err.Error(), cause: err}
	var reading *wgsl.Error
	var compiling *driver.ShaderError
	switch {
	case errors.Is(err, driver.ErrOutOfMemory):
		typed.Code = OutOfMemory
	case errors.Is(err, driver.ErrLost):
		typed.Code = DeviceLost
	case errors.Is(err, driver.ErrRefused):
		typed.Code = Argument
	case errors.As(err, &compiling):
		typed.Code, typed.Line, typed.Column = Compile, compiling.Line, compiling.Column
		if compiling.PastLimit {
			typed.Code = Limit
		}
	case errors.As(err, &reading):
		typed.Code = [...]Code{wgsl.BadSource: Compile, wgsl.BadArgument: Argument, wgsl.PastLimit: Limit}[reading.Problem]
		typed.Line, typed.Column, typed.Message = reading.Line, reading.Column, reading.Message
	}
	return typed
}

// panicError holds the value of a panic.
type panicError struct{ value any }

func (p panicError) Error() string { return fmt.Sprint("panic: ", p.value) }

func (p panicError) Unwrap() error {
	cause, _ := p.value.(error)
	return cause
}

// Recovered turns the value of a panic into an error.
func Recovered(op string, value any) error {
	p := panicError{value}
	return &Error{Code: Backend, Op: op, Message: p.Error(), cause: p}
}

// during returns the error as a failure of op.
func (e *Error) during(op string) *Error {
	renamed := *e
	renamed.Op = op
	return &renamed
}

// quoting returns the error with its line of the source shown.
func (e *Error) quoting(source string) *Error {
	if e.Line == 0 {
		return e
	}
	const shown = 160
	line := []rune(strings.ReplaceAll(wgsl.Line(source, e.Line), "\t", " "))
	column := min(max(e.Column-1, 0), len(line))
	from := max(column-shown/2, 0)
	quoted := *e
	quoted.Message = fmt.Sprintf("line %d, column %d: %s\n  %s\n  %s^", e.Line, e.Column, e.Message,
		string(line[from:min(from+shown, len(line))]), strings.Repeat(" ", column-from))
	return &quoted
}

// orNil keeps a nil *Error from becoming an error that is not nil.
func (e *Error) orNil() error {
	if e == nil {
		return nil
	}
	return e
}
