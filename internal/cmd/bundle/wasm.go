//go:build !js

package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// inlined are the packages that gain most from it for their bytes. The runtime, which is mostly the
// allocator, takes a fifth off a tensor call.
var inlined = []string{
	"runtime", "internal/runtime/...", "internal/abi", "syscall/js", "sync", "internal/sync", "sync/atomic", "math",
	"example.com/weft/wasm", "example.com/weft/internal/engine/...",
	"example.com/weft/internal/tensor/ir", "example.com/weft/internal/tensor/schedule", "example.com/weft/internal/tensor/run",
}

func buildWasm(out, build, goRoot string) error {
	args := []string{"build", "-trimpath", "-ldflags=-s -w -X main.build=" + build, "-gcflags=all=-l", "-o", out}
	for _, name := range inlined {
		args = append(args, "-gcflags="+name+"=")
	}
	modules, err := goEnv("GOMODCACHE")
	if err != nil {
		return err
	}
	if strings.HasPrefix(goRoot, modules) {
		log.Print("note: a toolchain that Go downloaded takes no overlay, so weft.wasm will be larger than it need be")
	} else {
		overlay, err := smallFmtOverlay(goRoot)
		if err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	command := exec.Command("go", append(args, "./wasm")...)
	command.Env, command.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	return command.Run()
}

// smallFmtOverlay writes the file that has the build see internal/smallfmt in place of package fmt.
func smallFmtOverlay(goRoot string) (path string, err error) {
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
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path = filepath.Join(".cache", "overlay.json")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, overlay, 0o644)
}

func goEnv(name string) (string, error) {
	value, err := exec.Command("go", "env", name).Output()
	return strings.TrimSpace(string(value)), err
}
