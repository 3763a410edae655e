// Package shader is the front end of Weft's WGSL compiler. It runs the passes of the packages below it,
// from text to the typed form that the targets read.
package shader

import (
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
	"example.com/weft/internal/shader/typing"
	"example.com/weft/internal/shader/uniformity"
)

// Options says what to make of a source.
type Options struct {
	// Entry names a compute entry point. It may be empty if there is only one.
	Entry string
	// Constants gives values to overrides, by name or by @id.
	Constants map[string]float64
	// Debug makes statements of the comments that print and assert.
	Debug bool
	// Lacks lists the extensions, such as f16 and subgroups, that the device does not have.
	Lacks []string
}

// Check returns the typed form of a compute entry point. Its error is a [*typed.Error].
func Check(source string, options Options) (*typed.Module, error) {
	file, err := syntax.Parse(source, syntax.Options{Debug: options.Debug})
	if err != nil {
		return nil, err
	}
	module, err := typing.Check(file, typing.Options{Entry: options.Entry, Constants: options.Constants, Lacks: options.Lacks})
	if err != nil {
		return nil, err
	}
	if err := uniformity.Check(module); err != nil {
		return nil, err
	}
	return module, nil
}
