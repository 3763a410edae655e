// Package wgsl reads WGSL: its compute entry points, their bindings, and the memory layout of its
// types. It also packs Go values by those layouts. It needs no GPU.
//
// The reader is no compiler. It checks only what it must understand, so a module that it accepts
// may still fail to compile.
package wgsl

import reader "example.com/weft/internal/wgsl"

// Limits on what [Parse] reads. Both are far above real shaders; they keep time and stack bounded.
const (
	MaxSourceBytes = reader.MaxSourceBytes // 4 MiB
	MaxNesting     = reader.MaxNesting     // 256
)

// Module is a WGSL source that has been read. It is safe for concurrent use. Its methods are:
//
//	// Entry returns the named compute entry point, or the only one if name is empty.
//	// constants gives values to overrides, by name or by @id.
//	Entry(name string, constants map[string]float64) (*Entry, error)
//	// Structs returns the module's structs that a buffer can hold, by name.
//	Structs() (map[string]*Type, error)
type Module = reader.Module

// Parse reads a module. A leading byte-order mark is ignored.
func Parse(source string) (m *Module, err error) { return reader.Parse(source) }

// Entry is a compute entry point with its overrides settled. Its fields are:
//
//	Name          string
//	WorkgroupSize [3]int
//	// WorkgroupBytes is how much var<workgroup> memory the entry point uses.
//	WorkgroupBytes int
//	// Bindings are all of the module's, in source order.
//	Bindings []Binding
//	// Cooperative reports whether the entry point uses barriers or subgroup
//	// operations, so that no invocation of a workgroup may be left out.
//	Cooperative bool
type Entry = reader.Entry

// Binding is a resource variable. Its fields are:
//
//	Name         string
//	Group, Index int
//	Kind         BindingKind
//	// Type is a buffer's store type, and nil for textures and samplers.
//	Type *Type
//	// Handle is a texture's or sampler's type name, followed by its template arguments.
//	Handle []string
//	// Used reports whether the entry point reaches the variable.
//	Used bool
//	// Measured reports whether the entry point may take its arrayLength.
//	Measured bool
//	// Filtered reports whether the entry point may read this texture through a sampler.
//	Filtered bool
type Binding = reader.Binding

// BindingKind says what a [Binding] takes. It has a String method.
type BindingKind = reader.BindingKind

// The kinds of binding.
const (
	Uniform   BindingKind = reader.Uniform   // var<uniform>
	Read      BindingKind = reader.Read      // var<storage, read>
	ReadWrite BindingKind = reader.ReadWrite // var<storage, read_write>
	Texture   BindingKind = reader.Texture
	Sampler   BindingKind = reader.Sampler
)

// Error is the error type of this package, as a pointer. Its fields are:
//
//	Problem Problem
//	// Line and Column count from 1, in UTF-16 units as editors do. They are 0 without a position.
//	Line, Column int
//	Message      string
type Error = reader.Error

// Problem says whose mistake an [Error] is.
type Problem = reader.Problem

// The kinds of problem.
const (
	BadSource   Problem = reader.BadSource   // the text is not valid WGSL
	BadArgument Problem = reader.BadArgument // an entry name, constant or value does not suit the module
	PastLimit   Problem = reader.PastLimit   // the text passes MaxSourceBytes or MaxNesting, or uses what Weft lacks
)

// Line returns line n of source, counting from 1 by WGSL's line breaks, or "" past the end.
func Line(source string, n int) string { return reader.Line(source, n) }
