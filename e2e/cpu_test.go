//go:build !js

package e2e_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestTheCPUDeviceLoadsAnywhere(t *testing.T) {
	const onCPU = `document.title = await job(weft, { backend: "cpu" });`
	const either = `document.title = await job(weft, { backend: "auto" }) + (await weft.init({ backend: "auto" })).info.backend + " " +
		performance.getEntriesByType("resource").some(({ name }) => name.includes("weft-cpu")) + ".";`
	dist := files("../dist")
	cdn := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		dist.ServeHTTP(w, r)
	}))
	mux := http.NewServeMux()
	mux.Handle("/lib/", http.StripPrefix("/lib", dist))
	pages := files(folderOf(t, map[string]string{
		"cdn.html":     page(cdn+"/weft.js", onCPU),
		"kernels.html": page("lib/weft-kernels.js", onCPU),
		"auto.html":    page("lib/weft.js", either),
		"wrong.html": page("lib/weft.js", `document.title =
			await job(weft, { backend: "cpu", wasmFiles: { "weft-cpu.wasm": location.search.slice(1) } }) + await job(weft, { backend: "cpu" });`),
		"csp.html":    `<!doctype html><script src="lib/weft.js"></script><script type="module" src="csp.js"></script>`,
		"csp.js":      job + onCPU,
		"worker.html": `<script>new Worker("worker.js").onmessage = (e) => { document.title = e.data; }</script>`,
		"worker.js":   `importScripts("lib/weft.js");` + job + `job(weft, { backend: "cpu" }).then(postMessage);`,
	}))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/csp.html" {
			w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; worker-src "+r.URL.RawQuery)
		}
		pages.ServeHTTP(w, r)
	})
	p, site := openTab(t), serve(t, mux)
	for path, want := range map[string][]string{
		"/cdn.html": {doubled}, "/kernels.html": {doubled}, "/worker.html": {doubled}, "/csp.html?blob:": {doubled},
		"/csp.html?'self'":                  {"load", "worker-src"},
		"/auto.html":                        {doubled + ".webgpu false"},
		"/wrong.html?missing.wasm":          {"load", "404", doubled},
		"/wrong.html?lib/weft-kernels.wasm": {"load", "not the weft-cpu.wasm", doubled},
	} {
		p.expect(site+path, want...)
	}
	p.expect(strings.Replace(site, "127.0.0.1", "insecure.test", 1)+"/auto.html", doubled+".cpu true")
}

func TestTheCPUDeviceInPlainNode(t *testing.T) {
	t.Parallel()
	_, tarball := pack(t)
	manual := blocks(t, "mjs")
	project := projectWith(t, tarball, map[string]string{
		"program.js": manual["cpu.md block 1"], "recipe.js": manual["recipes.md block 1"], "kernel.test.mjs": manual["debugging.md block 1"],
		// onnxruntime-web does this.
		"polyfilled.js": `globalThis.Worker = process.getBuiltinModule("node:worker_threads").Worker;` + manual["cpu.md block 1"],
	})
	for _, program := range []string{"program.js", "recipe.js", "polyfilled.js"} {
		// Nothing but the pending readback keeps it alive, and its workers do not.
		if output := run(t, project, "node", program); output != "Float32Array(1) [ 6 ]\n" {
			t.Errorf("%s printed %q", program, output)
		}
	}
	if output := run(t, project, "node", "--test"); !strings.Contains(output, "pass 6") {
		t.Errorf("the manual's tests printed %s", output)
	}
}
