// Package fmt stands in for the standard one inside weft.wasm, and nowhere else: the bundler lays it
// over the original, which would bring os, reflect and more into the download.
//
// It has the verbs %d, %s, %v, %q and %w, without flags or widths, for the types in appendValue.
package fmt

import (
	"errors"
	"io"
	"strconv"
)

// Sprintf formats as the standard package does.
func Sprintf(format string, args ...any) string {
	text, _ := expand(format, args)
	return text
}

// Fprintf writes what [Sprintf] returns.
func Fprintf(w io.Writer, format string, args ...any) (int, error) {
	return w.Write([]byte(Sprintf(format, args...)))
}

// Sprint joins its arguments, with a space between two that are not strings.
func Sprint(args ...any) string {
	var out []byte
	wasString := true
	for _, arg := range args {
		_, isString := arg.(string)
		if !isString && !wasString {
			out = append(out, ' ')
		}
		out, wasString = appendValue(out, 'v', arg), isString
	}
	return string(out)
}

// Fprint writes what [Sprint] returns.
func Fprint(w io.Writer, args ...any) (int, error) { return w.Write([]byte(Sprint(args...))) }

// State is here because safejs names it. Format methods are never called.
type State interface {
	io.Writer
	Flag(c int) bool
}

type wrapper struct {
	text    string
	wrapped []error
}

func (w *wrapper) Error() string   { return w.text }
func (w *wrapper) Unwrap() []error { return w.wrapped }

// Errorf returns an error that wraps the arguments of %w.
func Errorf(format string, args ...any) error {
	text, wrapped := expand(format, args)
	if wrapped == nil {
		return errors.New(text)
	}
	return &wrapper{text, wrapped}
}

func expand(format string, args []any) (text string, wrapped []error) {
	var out []byte
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			out = append(out, format[i])
			continue
		}
		if i++; format[i] == '+' && i+1 < len(format) {
			i++
		}
		if format[i] == '%' || len(args) == 0 {
			out = append(out, '%')
			continue
		}
		if err, ok := args[0].(error); ok && format[i] == 'w' {
			wrapped = append(wrapped, err)
		}
		out, args = appendValue(out, format[i], args[0]), args[1:]
	}
	return string(out), wrapped
}

func appendValue(out []byte, verb byte, arg any) []byte {
	switch v := arg.(type) {
	case nil:
		return append(out, "<nil>"...)
	case string:
		if verb == 'q' {
			return strconv.AppendQuote(out, v)
		}
		return append(out, v...)
	case error:
		return appendValue(out, verb, v.Error())
	case interface{ String() string }:
		return appendValue(out, verb, v.String())
	case bool:
		return strconv.AppendBool(out, v)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case uint32:
		return strconv.AppendUint(out, uint64(v), 10)
	case uint64:
		return strconv.AppendUint(out, v, 10)
	case float64:
		return strconv.AppendFloat(out, v, 'g', -1, 64)
	case [3]int:
		return appendValue(out, verb, v[:])
	case []int:
		out = append(out, '[')
		for i, n := range v {
			if i > 0 {
				out = append(out, ' ')
			}
			out = strconv.AppendInt(out, int64(n), 10)
		}
		return append(out, ']')
	}
	return append(out, "%!(a type that internal/smallfmt lacks)"...)
}
