//go:build !js

// Command bench runs Weft, hand-written WebGPU, jax-js, TF.js and onnxruntime-web side by side in a browser.
// Run it with "./build.sh bench".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"example.com/weft/e2e/harness"
)

var (
	browser = flag.String("browser", "", "path of the browser (default: an installed Chromium or Chrome)")
	only    = flag.String("only", "", "run only the rows whose names match this regular expression")
	who     = flag.String("who", "", "run only the contenders whose names match this regular expression")
	out     = flag.String("out", ".cache/bench", "folder for results.json, results.md and chart.svg")
	quick   = flag.Bool("quick", false, "use small sizes and few rounds, to check the benchmark itself")
	sweep   = flag.Bool("sweep", false, "in place of the usual rows, time each family of operations over many shapes, and list the worst")
	onCPU   = flag.Bool("cpu", false, "in place of the usual rows, compare the CPU device with plain loops and other libraries' WebAssembly")
	limit   = flag.Duration("limit", time.Minute, "fail a contender that takes longer than this to set up, or for one turn")
	link    = flag.Float64("link", 0, "serve the files in gzip at this many Mbit/s, with a round trip of 50 ms, for the rows of page loads")
	python  = flag.String("python", "", "also time PyTorch on CUDA, with this Python")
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
	files, err := loadSite()
	if err != nil {
		return err
	}
	if *pack != "" {
		return files.pack(*pack)
	}
	if *browser == "" {
		if *browser, err = harness.FindChromium(); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	runner := &runner{files: files}
	if *link > 0 {
		runner.files = newSlowLink(files, *link)
	}
	defer runner.closePage()
	if err := runner.openPage(ctx, harness.Launch{}); err != nil {
		return err
	}
	plan := runner.page.plan
	if len(plan.Rows) == 0 {
		return errors.New("-only and -who leave nothing to run")
	}
	log.Printf("Adapter: %s", plan.Adapter)

	measured := plan
	measured.Rows = nil
	for _, row := range plan.Rows {
		start := time.Now()
		if err := runner.measure(ctx, &row); err != nil {
			return err
		}
		log.Printf("%s (took %.1f s)\n%s", row.Name, time.Since(start).Seconds(), row.describe())
		measured.Rows, measured.Notes = append(measured.Rows, row), runner.notes
		if err := measured.save(*out); err != nil {
			return err
		}
	}
	if *python != "" {
		runner.closePage()
		if err := errors.Join(measured.addCUDA(ctx, *python), measured.save(*out)); err != nil {
			return err
		}
	}
	fmt.Print(measured.table())
	return measured.weftFailures()
}
