//go:build !js

package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists folders of internal/ from the top down. None may import one that is above it.
var layers = []string{
	"onnx", "tensor/optim", "tensor/run", "tensor/transform", "tensor/linalg", "tensor/ops", "tensor/primitive", "tensor/schedule", "tensor/codegen", "tensor/ir",
	"format", "engine", "driver", "wgsl",
	"shader/simd", "shader/wasm", "shader/lower", "shader/flat", "shader/typing", "shader/typed", "shader/syntax",
}

// needsDevice lists the only folders of tensor/ that may import the engine or a driver.
var needsDevice = []string{"tensor/optim", "tensor/run"}

// folderOf takes a path within internal/. Each folder of tensor/ and shader/ counts as one of its own.
func folderOf(path string) string {
	folder, rest, _ := strings.Cut(path, "/")
	if folder == "tensor" || folder == "shader" {
		return folder + "/" + folderOf(rest)
	}
	return folder
}

func TestImportsRunOneWay(t *testing.T) {
	files := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		folder := folderOf(filepath.ToSlash(path))
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		if strings.HasPrefix(folder, "tensor/") && !slices.Contains(layers, folder) {
			t.Errorf("%s has no place among the layers", folder)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if problem := importProblem(folder, imported); problem != "" {
				t.Errorf("%s imports %s, which is %s", path, imported, problem)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

func importProblem(folder, imported string) string {
	within, ours := strings.CutPrefix(imported, "example.com/weft/")
	// The build's commands are programs, which nothing imports.
	if !ours || folder == "cmd" {
		return ""
	}
	within, internal := strings.CutPrefix(within, "internal/")
	if !internal {
		return "a public face"
	}
	target := folderOf(within)
	if layer := slices.Index(layers, target); layer >= 0 && layer < slices.Index(layers, folder) {
		return "a layer above it"
	}
	if (target == "engine" || target == "driver") && strings.HasPrefix(folder, "tensor/") && !slices.Contains(needsDevice, folder) {
		return "part of a device"
	}
	return ""
}
