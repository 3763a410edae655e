//go:build !js

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const testdata = "example.com/weft/internal/cmd/bundle/testdata/"

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// link builds a program of testdata, and returns its file.
func link(t *testing.T, name string, flags ...string) string {
	linked := filepath.Join(t.TempDir(), "linked.wasm")
	build := exec.Command("go", append(append([]string{"build", "-gcflags=all=-l", "-o", linked}, flags...), testdata+name)...)
	build.Env, build.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	ok(t, build.Run())
	return linked
}

// splitProgram returns the main file and the part.
func splitProgram(t *testing.T, flags ...string) (string, string) {
	folder := t.TempDir()
	out := filepath.Join(folder, "main.wasm")
	ok(t, repack(link(t, "program", flags...), out, &part{file: "part.wasm", packages: []string{testdata + "later"}}))
	return out, filepath.Join(folder, "part.wasm")
}

// run returns what a program prints.
func run(t *testing.T, program, part string) string {
	root, err := goEnv("GOROOT")
	ok(t, err)
	printed, _ := exec.Command("node", "testdata/run.cjs", filepath.Join(root, "lib", "wasm", "wasm_exec.js"), program, part).CombinedOutput()
	return string(printed)
}

func TestAProgramRunsWithItsOwnPart(t *testing.T) {
	program, own := splitProgram(t)
	_, foreign := splitProgram(t, "-trimpath")
	if text := run(t, program, own); !strings.HasPrefix(text, "500500 49 true\npanic: on purpose") || !strings.Contains(text, sharedName) || strings.Contains(text, "main.go") {
		t.Errorf("with its own part, it printed:\n%s", text)
	}
	if text := run(t, program, foreign); !strings.HasPrefix(text, "LinkError") || !strings.Contains(text, "RuntimeError") {
		t.Errorf("with another build's part, it printed:\n%s", text)
	}
}

func TestTheTablesOfAnUnknownReleaseStayWhole(t *testing.T) {
	known := dataAddressAt
	defer func() { dataAddressAt = known }()
	dataAddressAt = nil
	program, part := splitProgram(t)
	if text := run(t, program, part); !strings.HasPrefix(text, "500500 49 true\npanic: on purpose") || !strings.Contains(text, "main.go") {
		t.Errorf("it printed:\n%s", text)
	}
}

func TestStartUpMayNotReachAPart(t *testing.T) {
	linked := link(t, "eager")
	for moved, want := range map[string]string{
		"later":          "main.main → " + testdata + "later.Recovers is in a part",
		"eager/indirect": "indirect.apply calls a function value",
	} {
		err := repack(linked, filepath.Join(t.TempDir(), "main.wasm"), &part{file: "part.wasm", packages: []string{testdata + moved}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("moving %s gave %v", moved, err)
		}
	}
}
