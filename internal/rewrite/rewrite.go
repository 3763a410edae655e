// Package rewrite lets the engine have package wgsl change a module, which is no part of that
// package's public API.
package rewrite

// Entry returns the module of a *wgsl.Entry with the changes that v asks for. Every line keeps its
// number. Package wgsl sets it.
var Entry func(entry any, v Variant) (Program, error)

// Variant says how [Entry] should change a module. The zero value changes nothing.
type Variant struct {
	// Lower suits the module to the native driver's compiler, which lacks overrides, and forgets a
	// struct's @align attributes when that struct is a member of another.
	Lower bool
	// Grid puts a new entry point in front of the old one. It reads a uniform at @group(0)
	// @binding(GridIndex), of three vec3u: the first workgroup of this dispatch, the workgroup count
	// of the whole grid, and its thread count. Unless the entry point is cooperative, threads past
	// that count do not run.
	Grid      bool
	GridIndex int
	// Excess is what to take off arrayLength, by binding. A binding cannot be empty or end inside a
	// word, so it is sometimes longer than the data.
	Excess map[string]int
}

// Program is what a compiler needs to build a pipeline.
type Program struct {
	Source    string
	Entry     string
	Constants map[string]float64
}
