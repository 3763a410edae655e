package codegen

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"example.com/weft/internal/tensor/ir"
)

// Template is a .wgsl file. Of a variant's templates, one defines the body of the entry point:
//
//	fn work(group: vec3u, local: u32)
type Template struct {
	// Name is unique among the templates.
	Name string
	Text string
	// Extension, if set, must be enabled.
	Extension string

	hashOnce sync.Once
	hash     uint64
}

// library has the functions that generated code and templates may call.
//
//go:embed math.wgsl
var library string

// A grid past the device's limit is run in parts, each of which is told where it starts.
const entryPoint = `@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) { work(given.first + group, local); }
`

// Label names the kernel in profiles.
func (v *Variant) Label() string { return v.Templates[0].Name }

// AppendKey adds what identifies [Launch.Source], and is far quicker to make.
func (l *Launch) AppendKey(key ir.Key, v *Variant) ir.Key {
	for _, t := range v.Templates {
		key = key.Text(t.Name)
	}
	key = key.Int(v.Threads)
	for _, define := range v.Defines {
		key = key.Int(int(define.bits))
	}
	return key.Text(l.Code)
}

// Source puts together the whole module: the templates, the generated code, and what they call.
func (l *Launch) Source(v *Variant) string {
	var module, body strings.Builder
	for _, extension := range l.extensions {
		fmt.Fprintf(&module, "enable %s;\n", extension)
	}
	for _, t := range v.Templates {
		if t.Extension != "" {
			fmt.Fprintf(&module, "enable %s;\n", t.Extension)
		}
		body.WriteString(t.Text)
	}
	body.WriteString(l.Code)

	counts := map[string]int{}
	for _, define := range append([]Parameter{Int("THREADS", v.Threads)}, v.Defines...) {
		counts[define.name] = int(define.bits)
		value := strconv.Itoa(int(define.bits)) + "u"
		if define.wgslType == "bool" {
			value = strconv.FormatBool(define.bits != 0)
		}
		fmt.Fprintf(&module, "const %s = %s;\n", define.name, value)
	}
	module.WriteString("struct Given { first: vec3u, zero: u32, stamp: u32, ")
	for _, size := range v.Sizes {
		fmt.Fprintf(&module, "%s: %s, ", size.name, size.wgslType)
	}
	fmt.Fprintf(&module, "numbers: array<vec4u, %d> }\n@group(0) @binding(0) var<uniform> given: Given;\n", l.numberQuads())

	unroll(&module, withLibrary(body.String()), counts)
	module.WriteString(entryPoint)
	return module.String()
}

// withLibrary adds the functions of math.wgsl that code calls. Each calls only those above it.
func withLibrary(code string) string {
	called := map[string]bool{}
	noteCalls(called, code)
	parts, functions := []string{code}, strings.Split(library, "\n\n")
	for i := len(functions) - 1; i > 0; i-- {
		_, signature, _ := strings.Cut("\n"+functions[i], "\nfn ")
		if name, _, _ := strings.Cut(signature, "("); called[name] {
			parts = append(parts, functions[i])
			noteCalls(called, functions[i])
		}
	}
	return strings.Join(parts, "\n")
}

// noteCalls notes each word that stands before a parenthesis.
func noteCalls(called map[string]bool, code string) {
	word := 0
	for i := range len(code) {
		c := code[i]
		if c == '(' && i > word {
			called[code[word:i]] = true
		}
		if inWord := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'; !inWord {
			word = i + 1
		}
	}
}

// Hash is FNV-1a. Stored tuning results are keyed by it, so it must not change.
func Hash(text string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return hash
}

var libraryHash = sync.OnceValue(func() uint64 { return Hash(library) })

// AppendFingerprint adds what tells the variant from those of other builds too.
func (v *Variant) AppendFingerprint(key ir.Key) ir.Key {
	key = key.Int(int(libraryHash())).Int(v.Threads)
	for _, t := range v.Templates {
		t.hashOnce.Do(func() { t.hash = Hash(t.Text) })
		key = key.Int(int(t.hash))
	}
	for _, define := range v.Defines {
		key = key.Int(int(define.bits))
	}
	return key
}
