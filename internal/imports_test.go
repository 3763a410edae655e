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
var layers = []string{"tensor", "engine", "driver", "wgsl"}

func TestImportsRunOneWay(t *testing.T) {
	files := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		folder, _, _ := strings.Cut(filepath.ToSlash(path), "/")
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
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
	target, _, _ := strings.Cut(within, "/")
	if layer := slices.Index(layers, target); layer >= 0 && layer < slices.Index(layers, folder) {
		return "a layer above it"
	}
	return ""
}
