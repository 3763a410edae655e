package graph

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"example.com/weft/internal/engine"
)

// One string each: an embed.FS would bring io/fs into weft.wasm.
var (
	//go:embed kernels/math.wgsl
	library string
	//go:embed kernels/map.wgsl
	mapTemplate string
	//go:embed kernels/transpose.wgsl
	transposeTemplate string
	//go:embed kernels/reduce.wgsl
	reduceTemplate string
	//go:embed kernels/normalize.wgsl
	normalizeTemplate string
	//go:embed kernels/lanes.wgsl
	lanesTemplate string
	//go:embed kernels/lanes_subgroups.wgsl
	subgroupsTemplate string
	//go:embed kernels/matmul.wgsl
	matmulTemplate string
	//go:embed kernels/matmul_quads.wgsl
	matmulQuadsTemplate string
	//go:embed kernels/matmul_singles.wgsl
	matmulSinglesTemplate string
	//go:embed kernels/scan.wgsl
	scanTemplate string
	//go:embed kernels/rank.wgsl
	rankTemplate string
	//go:embed kernels/radix_count.wgsl
	radixCountTemplate string
	//go:embed kernels/radix_move.wgsl
	radixMoveTemplate string
	//go:embed kernels/scatter.wgsl
	scatterTemplate string
	//go:embed kernels/scatter_float.wgsl
	scatterFloatTemplate string
	//go:embed kernels/fft.wgsl
	fftTemplate string
)

var templates = map[string]*string{
	"map": &mapTemplate, "transpose": &transposeTemplate, "reduce": &reduceTemplate, "normalize": &normalizeTemplate,
	"lanes": &lanesTemplate, "lanes_subgroups": &subgroupsTemplate, "scan": &scanTemplate,
	"matmul": &matmulTemplate, "matmul_quads": &matmulQuadsTemplate, "matmul_singles": &matmulSinglesTemplate,
	"rank": &rankTemplate, "radix_count": &radixCountTemplate, "radix_move": &radixMoveTemplate,
	"scatter": &scatterTemplate, "scatter_float": &scatterFloatTemplate, "fft": &fftTemplate,
}

// source puts together the whole module: the templates, the generated code, and what they call.
func (k *kernel) source(l *launch) engine.Source {
	var head, body strings.Builder
	values := map[string]int{}
	for words := strings.Split(l.constants, " "); len(words) > 1; words = words[2:] {
		values[words[0]], _ = strconv.Atoi(words[1]) // they were formatted from ints
		fmt.Fprintf(&body, "const %s = %su;\n", words[0], words[1])
	}
	names := strings.Split(l.templates, " ")
	for _, name := range names {
		if body.WriteString(*templates[name]); strings.HasSuffix(name, "subgroups") {
			head.WriteString("enable subgroups;\n")
		}
	}
	body.WriteString("@group(0) @binding(2) var<uniform> sizes: Sizes;\n")
	fmt.Fprintf(&body, "@group(0) @binding(3) var<uniform> numbers: array<vec4u, %d>;\n", len(k.numbers)/4+1)
	half := false
	for i, n := range append(k.inputs[:len(k.inputs):len(k.inputs)], k.outputs...) {
		access, name, slot := "read", "in", i
		if i >= len(k.inputs) {
			access, name, slot = "read_write", "out", i-len(k.inputs)
		}
		fmt.Fprintf(&body, "@group(0) @binding(%d) var<storage, %s> %s%d: array<%s>;\n", 4+i, access, name, slot, n.elementType())
		half = half || n.dtype == F16
	}
	if half {
		head.WriteString("enable f16;\n")
	}
	body.Write(k.code)
	(&unroller{out: &head, values: values}).write(strings.Split(withLibrary(body.String()), "\n"))
	return engine.Source{Code: head.String(), Label: names[0]}
}

func (b bound) elementType() string {
	if b.quads {
		return "vec4<" + storedAs(b.dtype) + ">"
	}
	return storedAs(b.dtype)
}

// withLibrary adds the functions of math.wgsl that code calls. Each calls only those above it.
func withLibrary(code string) string {
	functions := strings.Split(library, "\n\n")
	for i := len(functions) - 1; i > 0; i-- {
		_, signature, _ := strings.Cut("\n"+functions[i], "\nfn ")
		if strings.Contains(code, signature[:strings.IndexByte(signature, '(')+1]) {
			code += functions[i] + "\n"
		}
	}
	return code
}
