//go:build !js

package main

import (
	"encoding/json"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// hotPackages are those that gain most from inlining for their bytes.
var hotPackages = []string{
	"syscall/js", "sync", "internal/sync", "sync/atomic", "math", "encoding/binary",
	"example.com/weft/wasm", "example.com/weft/internal/engine/...",
	"example.com/weft/internal/tensor/ir", "example.com/weft/internal/tensor/schedule", "example.com/weft/internal/tensor/run",
	"example.com/weft/internal/tensor/primitive", "example.com/weft/internal/tensor/transform",
}

// runtimePackages are mostly the allocator. Inlining them takes a fifth off a tensor call, for 40 KB.
var runtimePackages = []string{"runtime", "internal/runtime/...", "internal/abi"}

func (e edition) buildWasm(out, build, goRoot string) error {
	linked := filepath.Join(".cache", e.name+".wasm")
	args := []string{"build", "-trimpath", "-tags=" + e.goTags, "-ldflags=-s -w -X main.build=" + build, "-gcflags=all=-l", "-o", linked}
	for _, name := range e.inlined {
		args = append(args, "-gcflags="+name+"=")
	}
	modules, err := goEnv("GOMODCACHE")
	if err != nil {
		return err
	}
	if strings.HasPrefix(goRoot, modules) {
		log.Printf("note: a toolchain that Go downloaded takes no overlay, so %s will be larger than it need be", out)
	} else {
		overlay, err := writeOverlay(goRoot)
		if err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	command := exec.Command("go", append(args, e.main)...)
	command.Env, command.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	return repack(linked, out, e.part)
}

// repack writes a linked program again, smaller, and the part beside it if it has one.
func repack(linked, out string, part *part) error {
	file, err := os.ReadFile(linked)
	if err != nil {
		return err
	}
	p, err := readProgram(file)
	if err != nil {
		return err
	}
	if part != nil {
		moved, err := p.split(part.packages)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(filepath.Dir(out), part.file), moved.bytes(), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(out, p.bytes(), 0o644)
}

// comment matches lines of WGSL that are only comments. No shader has those in it, since the generator drops them.
var comment = regexp.MustCompile(`(?m)^( *//.*\n)+`)

// overlayTemplates writes copies of the WGSL files without their comments, and notes them in replace.
func overlayTemplates(replace map[string]string) error {
	return filepath.WalkDir(filepath.Join("internal", "tensor"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".wgsl" {
			return err
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		replace[path] = filepath.Join(".cache", "overlay", path)
		if err := os.MkdirAll(filepath.Dir(replace[path]), 0o755); err != nil {
			return err
		}
		// An empty one stays, so that a file still has the same paragraphs.
		return os.WriteFile(replace[path], comment.ReplaceAll(source, []byte("//\n")), 0o644)
	})
}

// writeOverlay writes the file that has the build see internal/smallfmt in place of package fmt, and shorter templates.
func writeOverlay(goRoot string) (path string, err error) {
	folder := filepath.Join(goRoot, "src", "fmt")
	originals, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for _, original := range originals {
		replace[original] = ""
	}
	if replace[filepath.Join(folder, "print.go")], err = filepath.Abs("internal/smallfmt/fmt.go"); err != nil {
		return "", err
	}
	if err := overlayTemplates(replace); err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path = filepath.Join(".cache", "overlay.json")
	return path, os.WriteFile(path, overlay, 0o644)
}

func goEnv(name string) (string, error) {
	value, err := exec.Command("go", "env", name).Output()
	return strings.TrimSpace(string(value)), err
}
