package linalg

import "example.com/weft/internal/tensor/codegen"

// strips is how strip.wgsl shares out matrices that are stored by columns.
type strips struct {
	batch, columns, rows int
	threads              int
	// A thread has height × width elements.
	height, width int
}

func stripsOf(target *codegen.Target, byColumns *codegen.Value) strips {
	const mostRegisters = 128
	var s strips
	s.batch, s.columns, s.rows = byColumns.Matrices()
	s.threads = powerOfTwo(s.rows, 32, mostThreads(target))
	s.height = 1 << codegen.CeilLog(codegen.CeilDiv(s.rows, s.threads))
	s.width = max(min(powerOfTwo(s.columns, 8, 16), mostRegisters/s.height), 1)
	return s
}

// factorise adds a dispatch for each strip, in which that one finds its steps. The kernel has its workspaces.
func (s strips) factorise(k *codegen.Kernel, template *codegen.Template) {
	s.launch(k, template, 0, 1, false)
	for begin := s.width; begin < s.columns; begin += s.width {
		s.launch(k, template, begin, codegen.CeilDiv(s.columns-begin, s.width), false)
	}
}

func (s strips) launch(k *codegen.Kernel, template *codegen.Template, begin, count int, formsQ bool) {
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{template, stripTemplate, arithmeticTemplate},
		Threads:   s.threads,
		Groups:    [3]int{count, s.batch, 1},
		Defines:   []codegen.Parameter{codegen.Int("ROWS", s.height), codegen.Int("WIDTH", s.width)},
		Sizes: []codegen.Parameter{
			codegen.Int("rows", s.rows),
			codegen.Int("columns", s.columns),
			codegen.Int("behind", max(begin-s.width, 0)),
			codegen.Int("begin", begin),
			switchSize("formsQ", formsQ),
		},
	})
}
