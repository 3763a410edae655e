//go:build !js

package e2e_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	esbuild "github.com/evanw/esbuild/pkg/api"

	"example.com/weft/e2e/harness"
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/format/onnx/onnxtest"
)

// job defines a function that uploads, dispatches and reads back, and gives the result or the error as text.
const job = `async function job(weft, options) {
	try {
		const gpu = await weft.init(options);
		const double = await gpu.compile("@group(0) @binding(0) var<storage, read_write> x: array<f32>;" +
			"@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] *= 2; }");
		const x = await gpu.upload(new Float32Array([1, 2, 3]));
		await gpu.dispatch(double, { x }, { threads: 3 });
		return (await gpu.readback(x)) + ".";
	} catch (error) { return error.code + " " + error.message + "."; }
}
`

const doubled = "2,4,6"

// modelJob does as job does, with a model.
var modelJob = `async function modelJob(weft, options) {
	try {
		const gpu = await weft.init(options);
		const model = await gpu.loadOnnx("data:;base64,` + base64.StdEncoding.EncodeToString(doublingModel) + `");
		return (await gpu.readback((await model.run({ x: gpu.tensor([1, 2, 3]) })).y)) + ".";
	} catch (error) { return error.code + " " + error.message + "."; }
}
`

var doublingModel = onnxtest.Model(onnxtest.Input(onnx.Float32, "x n"), onnxtest.Node("Add x x -> y"), onnxtest.Outputs("y"))

func page(script, body string) string {
	return `<!doctype html><script src="` + script + `"></script><script type="module">` + job + body + `</script>`
}

func TestScriptTag(t *testing.T) {
	const plain = "document.title = await job(weft);"
	wasm := read(t, "../dist/weft.wasm")
	cdn := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		files("../dist").ServeHTTP(w, r)
	}))
	// Another build's hash, in a module that is otherwise sound.
	_, build, _ := strings.Cut(read(t, "../dist/weft.js"), `build!=="`)
	folder := folderOf(t, map[string]string{
		"lib/v1/weft.js": read(t, "../dist/weft.js"), "lib/v1/weft.mjs": read(t, "../dist/weft.mjs"), "lib/v1/weft.wasm": wasm,
		"weft.txt": wasm, "half.wasm": wasm[:len(wasm)/2], "old.wasm": strings.ReplaceAll(wasm, build[:16], "0123456789abcdef"),
		"lib/v1/weft-kernels.js": read(t, "../dist/weft-kernels.js"), "lib/v1/weft-kernels.wasm": read(t, "../dist/weft-kernels.wasm"),
		"kernels.html": page("lib/v1/weft-kernels.js", `document.title = await job(weft, { wasm: "lib/v1/weft.wasm" }) +
			await job(weft, { autotune: false }) + await job(weft) + typeof (await weft.init()).tensor + ".";`),
		"index.html":   page("lib/v1/weft.js", plain),
		"app/cdn.html": page(cdn+"/weft.js", plain),
		"model.html": page("lib/v1/weft.js", modelJob+`document.title = await modelJob(weft) +
			await modelJob(weft, { wasmFiles: { "weft-onnx.wasm": "weft.txt" } }) + await modelJob(weft, { wasm: "`+cdn+`/weft.wasm" });`),
		"retry.html": page("lib/v1/weft.js", `document.title = await job(weft, { wasm: location.search.slice(1) }) + await job(weft);`),
		"progress.html": page("lib/v1/weft.js", `let last; const result = await job(weft, { onProgress: (p) => { last = p; } });
			document.title = last.loaded + "/" + last.total + " " + crossOriginIsolated + " " + result;`),
		"bytes.html": page("lib/v1/weft.js", `const wasm = await (await fetch("weft.txt")).arrayBuffer();
			document.title = await job(weft, { wasm }) + await job(weft, { wasm: await WebAssembly.compile(wasm) });`),
		"nogpu.html":  page("lib/v1/weft.js", `delete Navigator.prototype.gpu; document.title = await weft.available() + " " + await job(weft);`),
		"csp.html":    `<!doctype html><script src="lib/v1/weft.js"></script><script type="module" src="csp.js"></script>`,
		"csp.js":      job + plain,
		"worker.html": `<script>new Worker(location.search.slice(1) + ".js", { type: location.search.slice(1) }).onmessage = (e) => { document.title = e.data; }</script>`,
		"classic.js":  `importScripts("lib/v1/weft.js");` + job + `job(weft).then(postMessage);`,
		"module.js":   `import * as weft from "./lib/v1/weft.mjs";` + job + `job(weft).then(postMessage);`,
	})
	flaky := 0
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/csp.html":
			w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' "+r.URL.Query().Get("allow"))
		case "/dropped.wasm":
			w.Header().Set("Content-Length", fmt.Sprint(len(wasm)))
			_, _ = w.Write([]byte(wasm[:1000]))
			return
		case "/flaky.wasm":
			if flaky++; flaky > 1 {
				r.URL.Path = "/lib/v1/weft.wasm"
			}
		}
		files(folder).ServeHTTP(w, r)
	}))
	p := openTab(t)
	for path, want := range map[string][]string{
		"/": {doubled}, "/app/cdn.html": {doubled}, "/worker.html?classic": {doubled}, "/worker.html?module": {doubled},
		"/bytes.html":                          {doubled + "." + doubled},
		"/progress.html":                       {fmt.Sprintf("%d/%[1]d false %s", len(wasm), doubled)},
		"/model.html":                          {"load loadOnnx", "weft-onnx.wasm", "404", "not the weft-onnx.wasm", doubled},
		"/retry.html?weft.txt":                 {doubled + "." + doubled},
		"/retry.html?missing.wasm":             {"load", "404", doubled},
		"/retry.html?csp.html":                 {"load", "HTML page", doubled},
		"/retry.html?half.wasm":                {"load", "cut off", doubled},
		"/retry.html?dropped.wasm":             {"load", "cut off", doubled},
		"/retry.html?old.wasm":                 {"load", "this version", doubled},
		"/retry.html?lib/v1/weft-kernels.wasm": {"load", "not the weft.wasm", doubled},
		"/kernels.html":                        {"load", "not the weft-kernels.wasm", `no option "autotune"`, doubled + ".undefined"},
		"/csp.html?allow='wasm-unsafe-eval'":   {doubled},
		"/csp.html":                            {"load", "'wasm-unsafe-eval'"},
		"/nogpu.html":                          {"false unavailable", "use a current"},
	} {
		p.expect(site+path, want...)
	}
	p.expect(site+"/retry.html?flaky.wasm", "404")
	p.eval(`weft.init({ wasm: "flaky.wasm" }).then(() => { document.title = "again"; })`)
	p.await("document.title", "again")
	p.expect(strings.Replace(site, "127.0.0.1", "insecure.test", 1), "unavailable", "https")
	p.expect("file://"+filepath.Join(folder, "index.html"), "load", "file://")
}

const typedUse = `import { init, WeftError, type Gpu, type Tensor } from "weft";
const gpu: Gpu = await init();
const floats: Float32Array = await gpu.readback(await gpu.upload(new Float32Array(1)));
const ints: Int32Array = await gpu.readback(await gpu.alloc({ type: "i32", length: 1 }));
const words: Uint32Array = await gpu.readback(await gpu.upload([[1, 2]], { type: "vec2u" }));
// @ts-expect-error: the buffer holds u8.
const wrong: Float32Array = await gpu.readback(await gpu.upload(new Uint8Array(1)));
using sum = gpu.grad(({ w }: { w: Tensor }) => w.exp().sum())({ w: gpu.ones(2) }).w;
const step = gpu.record((x: Tensor, rate: Tensor) => x.mul(rate));
const [, tangent] = gpu.jvp((a, b) => a.mul(b).sort({ descending: true }).pad([1]), [sum, sum], [sum, null]);
const file = new Blob([await gpu.saveSafetensors({ layers: [{ tangent }] })]);
const tree = await gpu.loadSafetensors(file, { tree: true, onProgress: ({ loaded }) => console.log(loaded) });
const restored: Tensor = tree.layers[0].tangent;
using model = await gpu.loadOnnx("model.onnx", { externalData: { "model.data": file } });
const { y } = await model.run({ x: sum, rate: 16000, cached: true });
console.log(y.shape, model.inputs[0].name, model.call({ y }, { weights: model.weights }));
console.log(floats, ints, words, wrong, restored, step(sum, 0.5).shape, WeftError.name);
`

// tensorContents uses a tensor's readback as each kind of array: as it is, after a cast, and after a check.
const tensorContents = `import { init, type Tensor } from "weft";
const gpu = await init();
const tensor: Tensor = (await gpu.upload(new Uint8Array(4))).gpu.ones(2);
const contents = await gpu.readback(tensor);
const floats: Float32Array = contents;
const ints = contents as Int32Array;
const words = (await gpu.readback(tensor)) as Uint32Array<ArrayBuffer>;
const first: number = contents instanceof Float32Array ? contents[0] : contents.length;
const checked: Int32Array | undefined = contents instanceof Int32Array ? contents : undefined;
// @ts-expect-error: it holds numbers.
const text: string[] = contents;
await gpu.write(await gpu.upload(floats), contents);
console.log(ints, words, first, checked, text, [...contents], Array.from(contents), gpu.tensor(contents));
`

const kernelsOnly = `import { init, WeftError, type Buffer, type Gpu } from "weft/kernels";
using gpu: Gpu = await init({ memoryLimit: 1024 });
const buffer: Buffer<Float32Array> = await gpu.upload(new Float32Array(1));
console.log((await buffer.gpu.readback(buffer))[0], WeftError.name);
// @ts-expect-error: it has no tensors.
gpu.tensor(buffer);
`

// ownWebGpu needs WebGPU's types.
const ownWebGpu = `import { init } from "weft";
const gpu = await init({ device: await (await navigator.gpu.requestAdapter())!.requestDevice() });
const { raw, binding } = gpu.wrap(gpu.device.createBuffer({ size: 4, usage: 128 }), { type: "f32" });
const entry: GPUBindGroupEntry = { binding: raw.size, resource: binding };
// @ts-expect-error: it is no device.
await init({ device: entry });
`

const importer = `import * as weft from "weft";` + job

// onAll runs the job on WebGPU and then on the CPU, and a model if there are tensors. Each takes another file,
// which a bundler has to copy too.
var onAll = modelJob + `async function onAll(options) {
	let result = await job(weft, options);
	if (result.startsWith("` + doubled + `")) result = await job(weft, { ...options, backend: "cpu" });
	if (result.startsWith("` + doubled + `") && (await weft.init(options)).loadOnnx) result = await modelJob(weft, options);
	document.title = result;
}`

// pack returns the repository's root, and the file that npm makes of it.
func pack(t *testing.T) (root, tarball string) {
	root, err := filepath.Abs("..")
	ok(t, err)
	packed := t.TempDir()
	run(t, root, "npm", "pack", "--ignore-scripts", "--pack-destination", packed)
	tarballs, _ := filepath.Glob(filepath.Join(packed, "*.tgz"))
	return root, tarballs[0]
}

// projectWith makes a project of contents, and installs Weft in it.
func projectWith(t *testing.T, weft string, contents map[string]string) string {
	contents["package.json"] = `{"type": "module"}`
	contents["main.js"] = importer + onAll + `onAll();`
	contents["index.html"] = `<!doctype html><script type="module" src="/main.js"></script>`
	project := folderOf(t, contents)
	run(t, project, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", weft)
	return project
}

func TestNpmPackage(t *testing.T) {
	p := openTab(t)
	root, tarball := pack(t)
	run(t, root, "node_modules/.bin/publint", "run", "--strict", tarball)
	// A repository of the working tree, so that uncommitted changes are tested too.
	repository := t.TempDir()
	run(t, root, "sh", "-c", `git ls-files -co --exclude-standard | tar -c --ignore-failed-read -T - | tar -x -C "$0"`, repository)
	run(t, repository, "sh", "-c", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test")

	for _, from := range []string{tarball, "git+file://" + repository} {
		project := projectWith(t, from, map[string]string{
			"use.ts":     typedUse,
			"plain.html": `<script type="importmap">{"imports": {"weft": "/node_modules/weft/dist/weft.mjs"}}</script><script type="module" src="/main.js"></script>`,
			"server.js":  importer + `console.log(await weft.available(), typeof Go, await job(weft));`,
		})
		p.expect(serve(t, files(project))+"/plain.html", doubled)
		run(t, project, filepath.Join(root, "node_modules/.bin/tsc"), "--strict", "--noEmit", "--target", "es2022", "--module", "nodenext", "use.ts")
		if output := run(t, project, "node", "server.js"); !strings.HasPrefix(output, "false undefined unavailable") {
			t.Errorf("on a server it printed %s", output)
		}
	}
}

// swiftShader returns the manifest of the Vulkan driver that comes with Chromium.
func swiftShader(t *testing.T) string {
	browser, err := harness.FindChromium()
	ok(t, err)
	browser, err = filepath.EvalSymlinks(browser)
	ok(t, err)
	// Debian's command is a script, apart from the browser. On macOS the driver is in a framework.
	folders := []string{filepath.Dir(browser), "/usr/lib/chromium*", filepath.Dir(browser) + "/../Frameworks/*/Libraries"}
	for _, folder := range folders {
		if found, _ := filepath.Glob(filepath.Join(folder, "vk_swiftshader_icd.json")); len(found) > 0 {
			return found[0]
		}
	}
	t.Fatalf("vk_swiftshader_icd.json is in none of %v", folders)
	return ""
}

func TestNode(t *testing.T) {
	t.Parallel()
	root, tarball := pack(t)
	project := projectWith(t, tarball, map[string]string{
		"weft.test.js": read(t, "node/package.test.js"),
		"double.onnx":  string(doublingModel),
		"program.js":   blocks(t, "mjs")["recipes.md block 2"],
	})
	for _, name := range []string{"vitest", "webgpu"} {
		ok(t, os.Symlink(filepath.Join(root, "node_modules", name), filepath.Join(project, "node_modules", name)))
	}
	node := []string{"env", "VK_DRIVER_FILES=" + swiftShader(t), "XDG_RUNTIME_DIR=" + project, "node"}
	run(t, project, append(node, "node_modules/vitest/vitest.mjs", "run")...)
	// Nothing but the pending readback keeps it alive, and it ends without disposing of anything.
	if output := run(t, project, append(node, "program.js")...); output != "Float32Array(1) [ 6 ]\n" {
		t.Errorf("it printed %q", output)
	}
}

func TestTypeScript(t *testing.T) {
	t.Parallel()
	root, tarball := pack(t)
	project := projectWith(t, tarball, map[string]string{
		"use.ts": typedUse, "contents.ts": tensorContents, "kernels.ts": kernelsOnly, "own.ts": ownWebGpu,
	})
	modules := filepath.Join(root, "node_modules")
	compile := func(typescript string, args ...string) {
		tsc := []string{"node", filepath.Join(modules, typescript, "bin/tsc"), "--strict", "--noEmit", "use.ts", "contents.ts", "kernels.ts"}
		run(t, project, append(tsc, args...)...)
	}
	compile("typescript", "--target", "esnext", "--module", "nodenext", "own.ts")
	compile("typescript5", "--target", "es2020", "--module", "preserve", "--skipDefaultLibCheck")
	compile("typescript5", "--target", "es2022", "--module", "nodenext", "--skipLibCheck",
		"--typeRoots", modules, "--types", "@webgpu/types", "own.ts")
}

func TestBundlers(t *testing.T) {
	p := openTab(t)
	root, tarball := pack(t)
	project := projectWith(t, tarball, map[string]string{
		"named.js": importer + onAll + `import wasm from "weft/weft.wasm"; import cpu from "weft/weft-cpu.wasm"; import onnx from "weft/weft-onnx.wasm";
			onAll({ wasm, wasmFiles: { "weft-cpu.wasm": cpu, "weft-onnx.wasm": onnx } });`,
		"kernels/index.html": `<!doctype html><script type="module" src="/main.js"></script>`,
		"kernels/main.js":    `import * as weft from "weft/kernels";` + job + onAll + `onAll();`,
		"bundle.html": `<!doctype html><body><script>
			document.body.append(Object.assign(document.createElement("script"), { src: location.search.slice(1) }));</script>`,
	})
	site := serve(t, files(project))
	vite := filepath.Join(root, "node_modules/vite/dist/node/index.js")

	for _, app := range []string{project, filepath.Join(project, "kernels")} {
		if output := run(t, app, filepath.Join(root, "node_modules/.bin/vite"), "build", "--logLevel", "warn"); output != "" {
			t.Errorf("Vite warned: %s", output)
		}
		copied, _ := filepath.Glob(filepath.Join(app, "dist/assets/*.wasm"))
		if names := fmt.Sprint(copied); app == project && strings.Contains(names, "weft-kernels") || app != project && len(copied) != 2 {
			t.Errorf("Vite copied %v", copied)
		}
		p.expect(serve(t, files(filepath.Join(app, "dist"))), doubled)
	}

	p.expect(start(t, project, "node", "-e", `import(process.argv[1]).then(async ({ createServer }) => {
		const server = await createServer({ logLevel: "silent", server: { host: "127.0.0.1", port: 0 } });
		console.log((await server.listen()).resolvedUrls.local[0]);
	})`, vite), doubled)

	run(t, project, "node", "-e", `require(process.argv[1])(
		{ mode: "production", entry: "./main.js", output: { path: process.cwd() + "/webpack" }, performance: false },
		(error, stats) => { if (error || stats.hasErrors() || stats.hasWarnings()) throw error ?? stats.toString(); },
	)`, filepath.Join(root, "node_modules/webpack"))
	p.expect(site+"/bundle.html?webpack/main.js", doubled)

	// esbuild copies only files that are imported, and by default makes a classic script.
	built := esbuild.Build(esbuild.BuildOptions{
		AbsWorkingDir: project, EntryPoints: []string{"main.js", "named.js"}, Bundle: true, Write: true,
		Outdir: "esbuild", PublicPath: "/esbuild", Loader: map[string]esbuild.Loader{".wasm": esbuild.LoaderFile},
	})
	if len(built.Errors)+len(built.Warnings) > 0 {
		t.Fatal(built.Errors, built.Warnings)
	}
	p.expect(site+"/bundle.html?esbuild/main.js", "load", "to init as wasm")
	p.expect(site+"/bundle.html?esbuild/named.js", doubled)
}

func TestGoModule(t *testing.T) {
	root, err := filepath.Abs("..")
	ok(t, err)
	project := folderOf(t, map[string]string{
		"go.mod":       "module example.com/user\ngo 1.26\nrequire example.com/weft v0.0.0\nreplace example.com/weft => " + root,
		"go.sum":       read(t, "../go.sum"),
		"main.go":      read(t, "../examples/go/main.go"),
		"wasm_exec.js": read(t, filepath.Join(strings.TrimSpace(run(t, root, "go", "env", "GOROOT")), "lib/wasm/wasm_exec.js")),
		"weft.js":      read(t, "../dist/weft.js"), "weft.wasm": read(t, "../dist/weft.wasm"),
		"index.html": `<script src="wasm_exec.js"></script>` + page("weft.js", `let printed; console.log = (line) => { printed = line; };
			const go = new Go(), beside = location.search && job(weft);
			await go.run((await WebAssembly.instantiateStreaming(fetch("main.wasm"), go.importObject)).instance);
			document.title = printed + (await beside) + ".";`),
	})
	run(t, project, "go", "build", "-mod=mod", "-o", "native")
	if output := run(t, project, "./native"); output != "[2 4 6]\n" {
		t.Errorf("natively it printed %q", output)
	}
	if output := run(t, project, "env", "CGO_ENABLED=0", "go", "run", "."); output != "[2 4 6]\n" {
		t.Errorf("without cgo it printed %q", output)
	}
	run(t, project, "env", "GOOS=js", "GOARCH=wasm", "go", "build", "-mod=mod", "-o", "main.wasm")
	if imports := run(t, project, "env", "GOOS=js", "GOARCH=wasm", "go", "list", "-deps"); strings.Contains(imports, "cogentcore") {
		t.Error("a wasm build imports the native binding")
	}
	p, site := openTab(t), serve(t, files(project))
	p.expect(site, "[2 4 6].")
	p.expect(site+"/?beside", "[2 4 6]"+doubled)
}
