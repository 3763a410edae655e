//go:build !js

package shader_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/weft/internal/shader"
)

var (
	backquoted     = regexp.MustCompile("`[^`]*`")
	entryPoint     = regexp.MustCompile(`(?s)@compute.*?fn\s+(\w+)`)
	withoutDefault = regexp.MustCompile(`override (\w+): *\w+;`)
)

// Generated kernels are not here: every test of tensors on the CPU device or the native driver compiles those.
func TestTheRepositorysKernels(t *testing.T) {
	kernels := 0
	for _, pattern := range []string{
		"README.md", "docs/*.md", "examples/*.js", "examples/go/*.go", "web/*/*.js", "internal/engine/*.wgsl", "bench/page/*.js", "bench/page/first/*.js",
	} {
		paths, _ := filepath.Glob("../../" + pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sources := []string{string(text)}
			if filepath.Ext(path) != ".wgsl" {
				sources = backquoted.FindAllString(strings.ReplaceAll(string(text), "```", ""), -1)
			}
			for _, source := range sources {
				// Text with a hole in it is only part of a kernel.
				if strings.Contains(source, "${") {
					continue
				}
				for _, entry := range entryPoint.FindAllStringSubmatch(source, -1) {
					kernels++
					options := shader.Options{Entry: entry[1], Debug: true, Constants: map[string]float64{}}
					for _, override := range withoutDefault.FindAllStringSubmatch(source, -1) {
						options.Constants[override[1]] = 1
					}
					if _, err := shader.Check(strings.Trim(source, "`"), options); err != nil {
						t.Errorf("%s: %v", path, err)
					}
				}
			}
		}
	}
	if kernels < 10 {
		t.Errorf("found only %d kernels", kernels)
	}
}
