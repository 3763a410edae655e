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
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/weft/e2e/harness"
)

var only = flag.String("only", "", "run only the JavaScript tests whose names contain this")

func TestChromium(t *testing.T) { runSuite(t, harness.FindChromium) }
func TestFirefox(t *testing.T)  { runSuite(t, harness.FindFirefox) }

func runSuite(t *testing.T, find func() (string, error)) {
	t.Parallel()
	browser, err := find()
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("tests/*.test.js")
	if len(files) == 0 {
		t.Fatal("no tests were found")
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".test.js")
		t.Run(name, func(t *testing.T) { runFile(t, browser, name) })
	}
}

func runFile(t *testing.T, browser, name string) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var output bytes.Buffer
	ran := 0
	err := harness.Script{
		Browser: browser, Files: http.FileServer(http.Dir("..")), Output: &output, Classic: []string{"/dist/weft.js"},
		Module: "/e2e/tests/run.js?" + url.Values{"file": {name}, "only": {*only}}.Encode(),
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
