//go:build !js

package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/evanw/esbuild/pkg/api"
)

// cpuDevice is the program that runs in a worker. Both editions share it.
var cpuDevice = edition{
	name: "weft-cpu", main: "./wasm/cpu",
	inlined: []string{"all"},
}

// workerSection names the section of weft-cpu.wasm that holds the workers' script. A loader of another build looks for another.
func workerSection() (string, error) {
	build, err := hashOf(cpuDevice.name, "js/cpu/*.ts", "internal/driver/*.go", "internal/driver/remote/*.go")
	return "weft-worker-" + build, err
}

// bundleCPU puts the script inside the wasm, so that the device is one file, which bundlers only have to copy.
func bundleCPU() error {
	out := filepath.Join("dist", cpuDevice.name+".wasm")
	goRoot, err := goEnv("GOROOT")
	if err != nil {
		return err
	}
	if err := cpuDevice.buildWasm(out, "", goRoot); err != nil {
		return err
	}
	options, err := scriptOptions(goRoot)
	if err != nil {
		return err
	}
	options.EntryPoints, options.Format = []string{"js/cpu/worker.ts"}, api.FormatIIFE
	script := api.Build(options)
	if len(script.Errors) > 0 {
		return errors.New("bundling failed")
	}
	name, err := workerSection()
	if err != nil {
		return err
	}
	module, err := os.ReadFile(out)
	if err != nil {
		return err
	}
	const customSection = 0
	section := sized(slices.Concat(sized([]byte(name)), script.OutputFiles[0].Contents))
	return os.WriteFile(out, slices.Concat(module, []byte{customSection}, section), 0o644)
}
