//go:build !js

package e2e_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// edit replaces the text of a tab's editor, as a paste over all of it does.
func (p tab) edit(tab, source string) {
	p.Helper()
	p.eval(fmt.Sprintf(`((editor) => {
		editor.focus();
		editor.dispatchEvent(new KeyboardEvent("keydown", { key: "a", ctrlKey: !/Mac/.test(navigator.platform), metaKey: /Mac/.test(navigator.platform) }));
		const clipboardData = new DataTransfer();
		clipboardData.setData("text/plain", %q);
		editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
	})(%s)`, source, find("#"+tab+" .cm-content")))
}

// runKernel presses Run, and waits for the status to have some text.
func (p tab) runKernel(want string) {
	p.Helper()
	p.click("#kernel [type=submit]")
	p.await(statusOf("kernel"), want)
}

func (p tab) runScript(source, want string) {
	p.Helper()
	p.edit("script", source)
	p.click("#script [name=run]")
	p.await(statusOf("script"), want)
}

// goTo does something that loads the page anew, and waits for that.
func (p tab) goTo(action string) {
	p.Helper()
	p.eval("(window.isOld = true, " + action + ")")
	p.await("!window.isOld && document.readyState", "complete")
}

func linearKernel(element, value string) string {
	return "@group(0) @binding(0) var<storage, read_write> y: array<" + element + ">;\n@compute @workgroup_size(64)\n" +
		"fn main(@builtin(global_invocation_id) id: vec3u) {\n\ty[id.x] = " + value + ";\n}"
}

func TestSitePlayground(t *testing.T) {
	p := openTab(t)
	p.visit(p.serveSite() + "playground.html")
	p.await(statusOf("kernel"), "Done")
	p.is(find(".results canvas")+".width", "480")
	p.auditWideAndNarrow("playground")

	for _, test := range []struct {
		name string
		run  func(tab)
	}{
		{"keyboard", playgroundFromTheKeyboard}, {"views", playgroundViews}, {"errors", playgroundErrors},
		{"drafts", playgroundDrafts}, {"presets", playgroundPresets}, {"scripts", playgroundScripts},
		{"checks", playgroundChecks},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(tab{t, p.ctx}) })
	}
}

func playgroundFromTheKeyboard(p tab) {
	p.reach("#kernel .cm-content")
	p.press("?")
	p.await(statusOf("kernel"), "unexpected character")
	p.press(kb.Backspace)
	p.await(statusOf("kernel"), "It compiles")
	p.activate("#kernel [type=submit]")
	p.await(statusOf("kernel"), "Done")
}

func playgroundViews(p tab) {
	// A kernel of one axis follows an image, and no field has been touched.
	p.edit("kernel", linearKernel("f32", "f32(id.x % 2)"))
	p.runKernel("Done")
	p.is(each(".results canvas", "width"), "")
	p.is(textOf(".results figcaption"), "y; values between 0 and 1")

	p.fill(".inputs input", "2000")
	p.runKernel("Done")
	p.is(textOf(".results figcaption"), "y; values between 0 and 1")

	p.fill(".inputs input", "100000")
	p.edit("kernel", linearKernel("f32", "select(select(0.1, 1234, id.x == 77777), -1234.5677, id.x == 1)"))
	p.runKernel("Done")
	p.is(textOf(".results figcaption"), "y; values between -1234.5677 and 1234")
	p.fill("[name=view]", "table")
	p.await(each(".results td", "textContent"), "0.1|-1234.5677|0.1")
	p.fill(".results input", "77777")
	p.await(textOf(".results figcaption"), "elements 77777 to 77876 of 100000")
	p.is(textOf(".results td"), "1234")
	p.auditWideAndNarrow("playground-table")

	// The padding of a vec3 is no value.
	p.fill(".inputs input", "2")
	p.edit("kernel", linearKernel("vec3u", "vec3u(4294967295, 5, 6 + id.x)"))
	p.runKernel("Done")
	p.is(each(".results td", "textContent"), "[4294967295, 5, 6]|[4294967295, 5, 7]")
	p.fill("[name=view]", "plot")
	p.await(textOf(".results figcaption"), "between 5 and 4294967295")
}

func playgroundErrors(p tab) {
	for _, wrong := range []string{"[1,", "-3", "1e12", `[[1, 2]]`, `"text"`} {
		p.fill(".inputs input", wrong)
		p.runKernel("The field y is wrong")
		p.is(textOf(".results"), "")
	}
	p.fill(".inputs input", "4")
	p.fill("[name=threads]", "many")
	p.runKernel("The field Threads")
	p.fill("[name=threads]", "")

	p.edit("kernel", linearKernel("f32", "1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10 + 11 + 12 + nope"))
	p.runKernel("nope")
	p.is(textOf(".cm-lintRange-error"), "nope")
	p.is(`((text) => {
		const leftOf = (at) => { const range = new Range(); range.setStart(text, at); range.setEnd(text, at + 1); return range.getBoundingClientRect().left; };
		return Math.abs(leftOf(text.data.indexOf("nope")) - leftOf(text.data.indexOf("^"))) < 1;
	})(`+find(".quote")+`.firstChild)`, "true")
	p.auditWideAndNarrow("playground-error")
}

func playgroundDrafts(p tab) {
	p.edit("kernel", linearKernel("f32", "987"))
	p.fill(".inputs input", "5")
	isKept := func() {
		p.Helper()
		p.await(textOf("#kernel .cm-content"), "987")
		p.is(each(".inputs input", "value"), "5")
	}
	p.goTo("location.reload()")
	isKept()
	p.is(textOf(".results"), "")

	p.fill("[name=preset]", "reduction")
	p.await(textOf("#kernel .cm-content"), "workgroupBarrier")
	p.eval("history.back()")
	isKept()

	p.goTo(`location.assign("notices.html")`)
	p.goTo(`location.assign("playground.html")`)
	isKept()
}

func playgroundPresets(p tab) {
	open := func(name, tab string) {
		p.Helper()
		p.fill("[name=preset]", name)
		p.await(statusOf(tab), "Done")
		if *screenshots != "" {
			p.audit("preset-"+name, "light", 1280)
		}
	}
	open("reduction", "kernel")
	p.is(each(".results td", "textContent"), "2016|6112|10208|14304|18400|22496|26592|30688")
	open("blur", "kernel")
	// The same corner of a dark square, at the sharp left and at the blurred right.
	p.is(pixel(".results canvas", 0, 0.143)+"[0] !== "+pixel(".results canvas", 0.834, 0.143)+"[0]", "true")
	open("particles", "kernel")
	p.is(pixel(".results canvas", 0, 0), "0,0,0,255")
	p.is(find(".results canvas")+".toDataURL().length > 20000", "true")
	open("tensors", "script")
	p.await(textOf("#script .output"), "shape: [240, 360, 3]")
	p.await(find("#script iframe")+".offsetHeight", "241")
	open("gradient", "script")
	p.await(textOf("#script .output"), "step 40: [2.99999")
}

func playgroundScripts(p tab) {
	p.runScript("console.log(gpu.ones(2));\n\ngpu.ones(2).add(gpu.ones(3));", "Line 3: add")
	p.await(textOf("#script .output"), "Tensor(f32, [2])")
	p.runScript("1;\nlet = = 2;", "Line 2")
	p.runScript(`console.log("<b>", { a: [0.5, null] }); setInterval(() => {}, 100);`, "Done")
	p.is(textOf("#script .output"), "<b> { a: [0.5, null] }\n")
	p.auditWideAndNarrow("playground-script")
	p.click("#script [name=stop]")
	p.is(each("iframe", "title"), "")

	p.click("[name=share]")
	p.is(`new URLSearchParams(location.hash.replace("#script-1=", "")).get("source").includes("setInterval")`, "true")
}

func playgroundChecks(p tab) {
	p.fill("[name=preset]", "race")
	p.await(statusOf("kernel"), "data race")
	p.is(each("#kernel .cm-lintRange-error", "closest('.cm-line').textContent.trim()"), "tile[i] = values[i];|reversed[i] = tile[7 - i];")
	p.is(each("#kernel .cm-lint-marker-info", "tagName"), "DIV")
	p.await(textOf(".printed"), "line 12, thread (0, 0, 0): stored 0")
	p.auditWideAndNarrow("playground-race")

	p.edit("kernel", strings.Replace(read(p.T, "../web/scripts/playground/presets/race.wgsl"), "// workgroupBarrier", "workgroupBarrier", 1))
	p.runKernel("found nothing wrong")
	p.is(each(".results td", "textContent"), "7|6|5|4|3|2|1|0")
	p.is(each(".cm-lintRange-error", "textContent"), "")

	p.fill(".inputs input", "7")
	p.runKernel("out of bounds")
	p.click("[name=check]")
	p.await(statusOf("kernel"), "Done")
	p.is(textOf(".printed"), "")
}

func TestSitePlaygroundWithoutWebGPU(t *testing.T) {
	p := openTabWithoutWebGPU(t)
	p.visit(p.serveSite() + "playground.html")
	p.await(textOf("#adapter"), "there is no WebGPU here")
	p.await(statusOf("kernel"), "Done")
	p.is(pixel(".results canvas", 0.5, 0.5)+"[3]", "255")
	p.fill("[name=preset]", "tensors")
	p.await(statusOf("script"), "Done, on the CPU.")
	p.await(find("#script iframe")+".offsetHeight", "241")

	// A kernel that never ends does not hold up the next.
	p.click("[name=tab][value=kernel]")
	p.edit("kernel", linearKernel("u32", "0;\nwhile (y[id.x] < 1) { y[id.x] *= 2; }"))
	p.runKernel("Running")
	p.eval("await new Promise((resolve) => setTimeout(resolve, 1000))")
	p.edit("kernel", linearKernel("u32", "5"))
	p.runKernel("Done")
}

func TestSiteSharedLinks(t *testing.T) {
	p := openTab(t)
	site := p.serveSite()
	p.visit(site + "playground.html#kernel-1=" + url.Values{
		"source": {"// <img src=x onerror=document.title='run'>\n@group(0) @binding(0) var<storage> a: array<f32>;\n" +
			"@group(0) @binding(1) var<storage, read_write> b: array<f32>;\n@compute @workgroup_size(1) fn main() { b[1] = 2 * a[0]; }"},
		"threads": {"2"}, "view": {"table"}, ".a": {"[20.5]"}, ".<img src=x>": {"<b>"},
	}.Encode())
	p.await(textOf("#adapter"), "Running on")
	p.is(each(".results *, main img, b", "tagName"), "")
	p.activate("#kernel [type=submit]")
	p.await(each(".results td", "textContent"), "0|41")
	p.activate("[name=share]")
	if shared := p.eval("location.href"); !strings.Contains(shared, ".b=2") {
		t.Errorf("the new link is %s", shared)
	}

	var requests atomic.Int32
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	script := `const refused = async (use) => { try { await use(); return "allowed"; } catch { return "refused"; } };
		console.log(origin, ...await Promise.all([
			() => parent.document.title, () => sessionStorage.length, () => fetch("` + other + `"), () => fetch("index.html"),
			() => Object.assign(new Image(), { src: "` + other + `" }).decode(),
		].map(refused)));`
	p.eval(fmt.Sprintf("location.hash = %q", "#script-1="+url.Values{"source": {script}}.Encode()))
	p.await(statusOf("script"), "Read it, then press Run")
	p.is(each("iframe", "title"), "")
	p.goTo("location.reload()")
	p.await(textOf("#adapter"), "Running on")
	p.is(each("iframe", "title"), "")
	p.activate("#script [name=run]")
	p.await(statusOf("script"), "Done")
	p.is(textOf("#script .output"), "null refused refused refused refused refused\n")

	p.eval(`addEventListener("securitypolicyviolation", (event) => { window.blocked = event.effectiveDirective; })`)
	p.runScript(`location.href = "`+other+`";`, "")
	p.await("window.blocked", "frame-src")
	if requests.Load() > 0 {
		t.Error("the script reached another server")
	}
}
