//go:build !js

package e2e_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "folder for pictures of the demo")

func find(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }
func statusOf(id string) string   { return find("#"+id+" [role=status]") + ".textContent" }

// reach moves the focus to a control with the Tab key alone.
func (p tab) reach(selector string) {
	p.Helper()
	p.await("Boolean("+find(selector)+".disabled)", "false")
	for presses := 0; p.eval(find(selector)+".matches(':focus-visible')") != "true"; presses++ {
		if presses > 80 {
			p.Fatalf("the keyboard cannot reach %s", selector)
		}
		p.press(kb.Tab)
	}
}

func (p tab) press(keys string) {
	p.Helper()
	ok(p.T, chromedp.Do(p.ctx, chromedp.KeyEvent(keys)))
}

// activate presses a button from the keyboard.
func (p tab) activate(selector string) {
	p.Helper()
	p.reach(selector)
	p.press(kb.Enter)
}

// audit checks the page with axe-core, and that it does not scroll sideways.
func (p tab) audit(name, scheme string, width int64) {
	p.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	ok(p.T, err)
	ok(p.T, chromedp.Do(p.ctx, chromedp.EmulateViewport(width, 760)))
	p.eval("(() => {" + read(p.T, "../node_modules/axe-core/axe.min.js") + `
		window.found = ""; axe.run().then((r) => { found = r.violations.map((v) => v.id + " " + v.nodes[0].html) + "done"; }); })()`)
	if p.await("found", "done"); p.eval("found") != "done" || p.eval("document.documentElement.scrollWidth > innerWidth") != "false" {
		p.Errorf("%s is too wide, or has violations: %s", name, p.eval("found"))
	}
	if *screenshots != "" {
		for suffix, capture := range map[string]chromedp.Action[[]byte]{"": chromedp.CaptureScreenshot(), "-whole": chromedp.FullScreenshot(100)} {
			picture, err := chromedp.Run(context.WithoutCancel(p.ctx), capture)
			ok(p.T, err)
			ok(p.T, os.WriteFile(filepath.Join(*screenshots, name+suffix+".png"), picture, 0o644))
		}
	}
}

func TestDemo(t *testing.T) {
	site := serve(t, http.StripPrefix("/demo", files("../site"))) + "/demo/"
	p := openTab(t)
	p.visit(site)
	p.await(find("#adapter")+".textContent", "Running on")
	p.await(statusOf("playground"), "GPU time")
	p.reach(".cm-content")
	p.press("?")
	p.await(statusOf("playground"), "unexpected character")
	p.press(kb.Backspace)
	p.await(statusOf("playground"), "It compiles")
	p.activate("#playground [type=submit]")
	p.await(statusOf("playground"), "GPU time")

	p.activate("#galaxy button")
	p.await(find("#galaxy button")+".textContent", "Pause")
	p.activate("#galaxy button")
	p.reach("#filters select")
	for _, name := range []string{"blur", "sharpen", "posterise", "edges"} {
		p.press(kb.ArrowDown)
		p.await(statusOf("filters"), name)
	}
	drop := func(file string) {
		p.eval(fmt.Sprintf(`(async () => %s.ondrop({ preventDefault() {}, dataTransfer: { files: [%s] } }))()`, find("#filters"), file))
	}
	drop(`new File(["no"], "notes.txt")`)
	p.await(statusOf("filters"), "notes.txt is not an image")
	drop(`await new Promise((done) => ` + find("#playground canvas") + `.toBlob(done))`)
	p.await(statusOf("filters"), "edges")

	p.activate("#digits [name=train]")
	p.await(statusOf("digits"), "held-out")
	if p.eval("document.activeElement.name") != "train" {
		t.Error("training took the focus away")
	}
	if accuracy := p.eval(statusOf("digits") + ".match(/[0-9.]+/)[0] > 30"); accuracy != "true" {
		t.Error("training learnt little: " + p.eval(statusOf("digits")))
	}
	p.activate("#digits [name=sample]")
	p.await("/[0-9]/.test("+find("#digits output")+".value)", "true")
	p.activate("#speed button")
	p.await(statusOf("speed"), "Measured on")

	p.audit("light", "light", 1280)
	p.audit("dark-phone", "dark", 380)
	if foreign := p.eval(`performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(location.origin)).map((r) => r.name)`); foreign != "" {
		t.Errorf("it fetched %s", foreign)
	}
}

func TestSharedLinks(t *testing.T) {
	p, site := openTab(t), serve(t, files("../site"))
	link := func(body string) string {
		return site + "/#kernel-1=" + url.Values{
			"source": {"// <img src=x onerror=document.title='run'>\n@group(0) @binding(0) var<storage> a: array<f32>;\n" +
				"@group(0) @binding(1) var<storage, read_write> b: array<f32>;\n@compute @workgroup_size(1) fn main() {\n" + body + "\n}"},
			"threads": {"1"}, "view": {"table"}, ".a": {"[20.5]"}, ".<img src=x>": {"<b>"},
		}.Encode()
	}
	p.visit(link("b[1] = 2 * a[0];"))
	p.await(find("#filters select")+".disabled", "false")
	if shown := p.eval(`document.querySelectorAll(".results *, img, b").length`); shown != "0" {
		t.Fatal("the link ran, or its text became markup")
	}
	p.activate("#playground [type=submit]")
	p.await(find(".results")+".textContent", "b: 16 of 6400141")
	p.activate("#playground [name=share]")
	shared := p.eval("location.href")
	if !strings.Contains(shared, ".b=64") {
		t.Errorf("the new link is %s", shared)
	}

	p.visit(link("b[1] = nope;"))
	p.activate("#playground [type=submit]")
	p.await(find(".cm-lintRange-error")+"?.textContent", "nope")

	p.visit(strings.Replace(shared, "127.0.0.1", "insecure.test", 1))
	p.await(find("#adapter")+".textContent", "https")
	p.await(find(".cm-content")+".textContent", "2 * a[0]")
	p.audit("no-webgpu", "light", 1280)
}
