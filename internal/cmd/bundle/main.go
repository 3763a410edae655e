//go:build !js

// Command bundle builds dist/ from the repository root. It needs only Go.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/evanw/esbuild/pkg/api"

	"example.com/weft/internal/driver/browser"
)

// An edition is a wasm file, with the ES module and the classic script that load it.
type edition struct {
	// name is that of the three files, without their endings.
	name string
	// main is the Go program.
	main string
	// entries is the folder of index.ts and script.ts.
	entries string
	goTags  string
	// inlined are the only packages that are compiled with inlining.
	inlined []string
	part    *part
}

// A part has the code of some packages, and of those below them, in a file that is fetched on first use.
type part struct {
	file     string
	packages []string
}

var onnx = &part{
	file:     "weft-onnx.wasm",
	packages: []string{"example.com/weft/internal/onnx", "example.com/weft/internal/format/onnx"},
}

var editions = []edition{
	{name: "weft", main: "./wasm", entries: "js", inlined: slices.Concat(hotPackages, runtimePackages), part: onnx},
	{name: "weft-kernels", main: "./wasm", entries: "js/kernels", goTags: "notensors", inlined: hotPackages},
}

func main() {
	log.SetFlags(0)
	if err := os.MkdirAll("dist", 0o755); err != nil {
		log.Fatal(err)
	}
	for _, e := range editions {
		if err := e.bundle(); err != nil {
			log.Fatalf("building %s: %v", e.name, err)
		}
	}
	if err := bundleCPU(); err != nil {
		log.Fatalf("building %s: %v", cpuDevice.name, err)
	}
}

func (e edition) bundle() error {
	out := filepath.Join("dist", e.name)
	build, err := hashOf(e.name, "js/*.ts", "js/*/*.ts", "wasm/*.go")
	if err != nil {
		return err
	}
	goRoot, err := goEnv("GOROOT")
	if err != nil {
		return err
	}
	if err := e.buildWasm(out+".wasm", build, goRoot); err != nil {
		return err
	}
	options, err := scriptOptions(goRoot)
	if err != nil {
		return err
	}
	section, err := workerSection()
	if err != nil {
		return err
	}
	features, err := json.Marshal(browser.WantedFeatures)
	if err != nil {
		return err
	}
	options.Write = true
	options.Define = map[string]string{
		"BUILD": strconv.Quote(build), "WASM_FILE": strconv.Quote(e.name + ".wasm"), "WORKER_SECTION": strconv.Quote(section),
		"WANTED_FEATURES": string(features),
	}
	module, script := options, options
	module.EntryPoints, module.Outfile, module.Format = []string{e.entries + "/index.ts"}, out+".mjs", api.FormatESModule
	script.EntryPoints, script.Outfile, script.Format = []string{e.entries + "/script.ts"}, out+".js", api.FormatIIFE
	script.GlobalName = "weft"
	if len(api.Build(module).Errors)+len(api.Build(script).Errors) > 0 {
		return errors.New("bundling failed")
	}
	return nil
}

func scriptOptions(goRoot string) (api.BuildOptions, error) {
	glue, err := privateGlue(goRoot)
	return api.BuildOptions{
		Bundle: true, Target: api.ES2022, LogLevel: api.LogLevelWarning, Plugins: []api.Plugin{glue},
		// Names are kept for the sake of stack traces.
		MinifyWhitespace: true, MinifySyntax: true, LegalComments: api.LegalCommentsEndOfFile,
	}, err
}

// hashOf identifies an edition, and the sources that must agree on how JavaScript calls Go.
func hashOf(name string, patterns ...string) (string, error) {
	hash := sha256.New()
	hash.Write([]byte(name))
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return "", err
		}
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				return "", err
			}
			hash.Write(source)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}

// privateGlue serves the toolchain's wasm_exec.js as a function whose parameter hides the real
// globalThis, so that the page gains none of Go's globals and can run another Go program beside Weft.
func privateGlue(goRoot string) (api.Plugin, error) {
	glue, err := os.ReadFile(filepath.Join(goRoot, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return api.Plugin{}, err
	}
	module := "/*! Includes wasm_exec.js, copyright The Go Authors, under the BSD-3-Clause licence. */\n" +
		"export default function install(globalThis) {\n" + string(glue) + "\nconst fs = globalThis.fs;\nreturn globalThis.Go;\n}"
	return api.Plugin{Name: "wasm_exec", Setup: func(b api.PluginBuild) {
		b.OnResolve(api.OnResolveOptions{Filter: "^go:wasm_exec$"}, func(api.OnResolveArgs) (api.OnResolveResult, error) {
			return api.OnResolveResult{Path: "wasm_exec.js", Namespace: "go"}, nil
		})
		b.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "go"}, func(api.OnLoadArgs) (api.OnLoadResult, error) {
			return api.OnLoadResult{Contents: &module}, nil
		})
	}}, nil
}
