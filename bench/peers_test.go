//go:build !js

package main

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/weft/e2e/harness"
	"example.com/weft/internal/shader"
)

var full = flag.Bool("full", false, "capture the peers' shaders at the benchmark's real sizes")

// capturePipelines has a peer run each of its rows once, and returns what page/capture.js notes.
func capturePipelines(t *testing.T, files site, peer string) []string {
	t.Helper()
	*who, *quick = peer, !*full
	r := runner{files: files}
	if err := r.openPage(t.Context(), harness.Launch{}); err != nil {
		t.Fatal(err)
	}
	defer r.closePage()
	for _, row := range r.page.plan.Rows {
		// These rows time frames of their own, which the capture does not reach.
		if strings.HasPrefix(row.Name, "page load") {
			continue
		}
		// Every result is wrong, as no kernel runs, and so a row ends after its first run.
		row.Results = map[string]cell{}
		if err := r.run(t.Context(), &row, []string{peer}, harness.Launch{}); err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(r.notes)
	return slices.Compact(r.notes)
}

func TestThePeersShadersCompile(t *testing.T) {
	t.Chdir("..")
	files := site{}
	if err := files.bundle("bench/page/main.js", true); err != nil {
		t.Fatal(err)
	}
	capture, err := os.ReadFile("bench/page/capture.js")
	if err != nil {
		t.Fatal(err)
	}
	files["main.js"] = append(capture, files["main.js"]...)
	if *browser, err = harness.FindChromium(); err != nil {
		t.Fatal(err)
	}
	for _, peer := range []string{"TF.js", "jax-js"} {
		notes := capturePipelines(t, files, peer)
		if t.Logf("%s made %d shaders", peer, len(notes)); len(notes) < 30 {
			t.Errorf("%s made only %d shaders", peer, len(notes))
		}
		for _, note := range notes {
			var pipeline struct {
				Source string
				shader.Options
			}
			if err := json.Unmarshal([]byte(note), &pipeline); err != nil {
				t.Fatal(err)
			}
			if _, err := shader.Check(pipeline.Source, pipeline.Options); err != nil {
				t.Errorf("%s: %v, in\n%s", peer, err, pipeline.Source)
			}
		}
	}
}
