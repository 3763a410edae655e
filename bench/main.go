//go:build !js

// Command bench runs Weft, hand-written WebGPU, jax-js and TF.js side by side in one browser.
// Run it with "./build.sh bench".
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"

	"example.com/weft/e2e/harness"
)

var (
	browser = flag.String("browser", "", "path of the browser (default: an installed Chromium or Chrome)")
	only    = flag.String("only", "", "run only the rows whose names match this regular expression")
	who     = flag.String("who", "", "run only the contenders whose names match this regular expression")
	out     = flag.String("out", ".cache/bench", "folder for results.json, results.md and chart.svg")
	quick   = flag.Bool("quick", false, "use small sizes and few rounds, to check the benchmark itself")
	pack    = flag.String("pack", "", "write one binary that holds the whole benchmark, for a host without Go or Node")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	site, archive, err := loadSite()
	if err != nil {
		return err
	}
	if *pack != "" {
		return packBinary(*pack, archive)
	}
	if *browser == "" {
		if *browser, err = harness.FindChromium(); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var report json.RawMessage
	query := url.Values{"only": {*only}, "who": {*who}, "quick": {fmt.Sprint(*quick)}}
	runErr := harness.Script{
		Browser: *browser, Files: cacheable(http.FileServerFS(site)), Output: os.Stderr, Module: "/main.js?" + query.Encode(),
		OnReport: func(latest json.RawMessage) { report = latest },
	}.Run(ctx)
	// What was measured before a failure is still worth having.
	if report != nil {
		if err := save(report); err != nil {
			return err
		}
	}
	return runErr
}

// cacheable lets the browser keep files, as it would a real site's.
func cacheable(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		files.ServeHTTP(w, r)
	})
}

func save(report json.RawMessage) error {
	var results results
	if err := json.Unmarshal(report, &results); err != nil {
		return err
	}
	indented, err := json.MarshalIndent(report, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(*out, 0o755); err != nil {
		return err
	}
	fmt.Print(results.table())
	files := map[string]string{"results.json": string(indented) + "\n", "results.md": results.table(), "chart.svg": results.chart()}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(*out, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
