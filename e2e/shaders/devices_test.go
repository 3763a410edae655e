//go:build cgo

// Package shaders_test runs the same WGSL in Chromium, on the native driver and on the CPU device.
package shaders_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/weft/e2e/harness"
	"example.com/weft/gpu"
	"example.com/weft/internal/shader/random"
)

var chosen = flag.String("devices", "chromium,native,cpu,checker,worker", "the devices to run on")

// A job is any kernel with the bindings of a random program.
type job = random.Program

type result struct {
	Output  []uint32
	Failure string
}

type device struct {
	name string
	// isCPU is set for the CPU device, which has f16 and subgroups.
	isCPU bool
	// modes are those in which it tries the built-ins.
	modes []mode
	run   func(*testing.T, []job) []result
}

func devices() []device {
	all := []device{
		{name: "chromium", modes: []mode{varying}, run: inChromium(fmt.Sprint("/webgpu.js?", random.CellBytes))},
		{name: "native", modes: []mode{varying}, run: throughWeft()},
		{name: "cpu", isCPU: true, modes: []mode{varying, uniform, mixed}, run: throughWeft(gpu.OnCPU())},
		{name: "checker", isCPU: true, modes: []mode{varying}, run: throughWeft(gpu.Check(gpu.CheckOptions{}))},
		{name: "worker", isCPU: true, modes: []mode{varying}, run: inChromium("/worker.js")},
	}
	return slices.DeleteFunc(all, func(d device) bool { return !slices.Contains(strings.Split(*chosen, ","), d.name) })
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inChromium runs jobs with a module of this folder.
func inChromium(module string) func(*testing.T, []job) []result {
	return func(t *testing.T, jobs []job) (results []result) {
		browser, err := harness.FindChromium()
		ok(t, err)
		files := http.NewServeMux()
		files.Handle("/", http.FileServer(http.Dir(".")))
		files.Handle("/dist/", http.FileServer(http.Dir("../..")))
		files.HandleFunc("/jobs.json", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(jobs) })
		collect := func(report json.RawMessage) {
			var r result
			if err := json.Unmarshal(report, &r); err != nil {
				r.Failure = err.Error()
			}
			results = append(results, r)
		}
		ok(t, harness.Script{Browser: browser, Isolated: true, Files: files, Module: module, Output: os.Stderr, OnReport: collect}.Run(t.Context()))
		return results
	}
}

func throughWeft(options ...gpu.Option) func(*testing.T, []job) []result {
	return func(t *testing.T, jobs []job) []result {
		d, err := gpu.Open(t.Context(), options...)
		ok(t, err)
		defer func() { ok(t, d.Close()) }()
		results := make([]result, len(jobs))
		for i, j := range jobs {
			if results[i].Output, err = dispatch(t.Context(), d, j); err != nil {
				results[i].Failure = err.Error()
			}
		}
		return results
	}
}

func dispatch(ctx context.Context, d *gpu.Device, j job) ([]uint32, error) {
	kernel, err := d.Compile(ctx, j.Source)
	if err != nil {
		return nil, err
	}
	output, err := gpu.Alloc[uint32](ctx, d, j.OutputWords)
	if err != nil {
		return nil, err
	}
	args := gpu.Args{"input": j.Input, "output": output}
	if bindings := kernel.Bindings(); len(bindings) > len(args) {
		if args["cells"], err = gpu.Alloc[any](ctx, d, 1, gpu.OfType(bindings[2].Type)); err != nil {
			return nil, err
		}
	}
	if err := d.Dispatch(ctx, kernel, args, gpu.Workgroups(j.Workgroups[:]...)); err != nil {
		return nil, err
	}
	return gpu.Readback[uint32](ctx, output)
}
