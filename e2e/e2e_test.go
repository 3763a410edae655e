//go:build !js

// Package e2e_test tests dist/ and site/ in real browsers. "./build.sh test" builds them first.
package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/weft/e2e/harness"
)

var only = flag.String("only", "", "run only the JavaScript tests whose names contain this")

// A suite is a run of files of tests/ in a browser.
type suite struct {
	findBrowser func() (string, error)
	// edition is the name of the script and the wasm in dist/.
	edition      string
	featureLevel string
	// backend is "webgpu", "cpu", or "check" for the CPU device with its checks on.
	backend string
}

func TestChromium(t *testing.T) {
	suite{harness.FindChromium, "weft", "core", "webgpu"}.run(t, allFiles(t)...)
}

// With WEFT_CHECK=1 it runs under the checker. All files share one page, which compiles the compiler once.
func TestOnTheCPU(t *testing.T) {
	t.Parallel()
	backend := "cpu"
	if os.Getenv("WEFT_CHECK") == "1" {
		backend = "check"
	}
	suite{harness.FindChromium, "weft", "core", backend}.runInOnePage(t, allFiles(t)...)
}

func TestFirefox(t *testing.T) {
	// These are slow, and test Weft's own logic rather than the browser's.
	files := slices.DeleteFunc(allFiles(t), func(name string) bool { return name == "graphs" || name == "recording" || name == "gradients" })
	suite{harness.FindFirefox, "weft", "core", "webgpu"}.run(t, files...)
}

func TestWithoutTensors(t *testing.T) {
	suite{harness.FindChromium, "weft-kernels", "core", "webgpu"}.run(t,
		"buffers", "interop", "kernels", "opening", "pictures", "runtime", "textures", "three", "waiting", "wgsl")
}

// What needs no page is run in compatibility mode by "./build.sh test-lavapipe".
func TestPicturesInCompatibilityMode(t *testing.T) {
	suite{harness.FindChromium, "weft", "compatibility", "webgpu"}.run(t, "interop", "pictures", "textures")
}

func allFiles(t *testing.T) (names []string) {
	files, _ := filepath.Glob("tests/*.test.js")
	if len(files) == 0 {
		t.Fatal("no tests were found")
	}
	for _, file := range files {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".test.js"))
	}
	return names
}

func (s suite) run(t *testing.T, names ...string) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) { s.runInOnePage(t, name) })
	}
}

func (s suite) runInOnePage(t *testing.T, names ...string) {
	browser, err := s.findBrowser()
	ok(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	var output bytes.Buffer
	ran, onCPU := 0, s.backend != "webgpu"
	err = harness.Script{
		Browser: browser, Files: http.FileServer(http.Dir("..")), Output: &output, Classic: []string{"/dist/" + s.edition + ".js"},
		Launch: harness.Launch{WithoutWebGPU: onCPU}, Isolated: onCPU,
		Module: "/e2e/tests/run.js?" + url.Values{
			"edition": {s.edition}, "featureLevel": {s.featureLevel}, "backend": {s.backend}, "file": names, "only": {*only},
		}.Encode(),
		OnReport: func(report json.RawMessage) {
			var result struct {
				Name, Error  string
				Milliseconds int
			}
			ran++
			if err := json.Unmarshal(report, &result); err != nil || result.Error != "" {
				t.Errorf("FAIL %s: %s %v", result.Name, result.Error, err)
			} else {
				t.Logf("ok   %s (%d ms)", result.Name, result.Milliseconds)
			}
		},
	}.Run(ctx)
	if err != nil {
		t.Error(err)
	}
	if output.Len() > 0 {
		t.Errorf("the page printed:\n%s", &output)
	}
	if ran == 0 && *only == "" {
		t.Error("no test ran")
	}
}
