//go:build !js

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// It grows its stack and collects garbage, which need the other tables, and then crashes.
const crashing = `package main

import "runtime"

func descend(n int, kept *int) int {
	if n == 0 {
		runtime.GC()
		return *kept
	}
	return descend(n-1, &n) + *kept
}

func main() {
	println("sum", descend(1000, new(int)))
	panic("on purpose")
}`

func TestAProgramWithoutLinesRunsAndNamesItsFunctions(t *testing.T) {
	folder := t.TempDir()
	source, module := filepath.Join(folder, "main.go"), filepath.Join(folder, "main.wasm")
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ok(os.WriteFile(source, []byte(crashing), 0o644))
	build := exec.Command("go", "build", "-o", module, source)
	build.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	ok(build.Run())
	linked, err := os.ReadFile(module)
	ok(err)
	shrunk, err := shrinkData(linked)
	ok(err)
	ok(os.WriteFile(module, shrunk, 0o644))
	root, err := goEnv("GOROOT")
	ok(err)

	run := exec.Command("node", filepath.Join(root, "lib", "wasm", "wasm_exec_node.js"), module)
	run.Env = []string{}
	printed, _ := run.CombinedOutput()
	if text := string(printed); !strings.Contains(text, "sum 500500") || !strings.Contains(text, "main.main()") || strings.Contains(text, "main.go") {
		t.Errorf("it printed:\n%s", text)
	}
}
