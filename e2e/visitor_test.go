//go:build !js

package e2e_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "folder for pictures of the site")

func find(selector string) string   { return fmt.Sprintf("document.querySelector(%q)", selector) }
func textOf(selector string) string { return find(selector) + "?.textContent" }
func statusOf(id string) string     { return textOf("#" + id + " [role=status]") }

// each is an expression for a property of all that a selector matches, joined by "|".
func each(selector, property string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.%s).join("|")`, selector, property)
}

// serveSite returns the site's address, which is not at its server's root.
func (p tab) serveSite() string {
	return serve(p.T, http.StripPrefix("/weft", files("../site"))) + "/weft/"
}

// is checks an expression's text at once.
func (p tab) is(expression, want string) {
	p.Helper()
	if got := p.eval(expression); got != want {
		p.Errorf("%s is %q, and not %q", expression, got, want)
	}
}

// fill gives a field or a menu a value, as a visitor would.
func (p tab) fill(selector, value string) {
	p.Helper()
	p.await("Boolean("+find(selector)+")", "true")
	p.eval(fmt.Sprintf(`["input", "change"].map((type) =>
		Object.assign(%s, { value: %q }).dispatchEvent(new Event(type, { bubbles: true })))`, find(selector), value))
}

func (p tab) click(selector string) {
	p.Helper()
	p.eval(find(selector) + ".click()")
}

// drop drops a file, which an expression makes, on the page.
func (p tab) drop(file string) {
	p.Helper()
	p.eval(`await (async () => {
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(` + file + `);
		document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
	})()`)
}

// pixel is an expression for the RGBA bytes of a canvas at a place, which is given in fractions of its size.
func pixel(selector string, x, y float64) string {
	return fmt.Sprintf(`(await (async (canvas) => {
		const picture = await createImageBitmap(await new Promise((done) => canvas.toBlob(done)));
		const context = new OffscreenCanvas(1, 1).getContext("2d");
		context.drawImage(picture, -Math.floor(%v * canvas.width), -Math.floor(%v * canvas.height));
		return context.getImageData(0, 0, 1, 1).data;
	})(%s))`, x, y, find(selector))
}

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

// audit checks the page with axe-core, and that it neither scrolls sideways nor fetches from elsewhere.
func (p tab) audit(name, scheme string, width int64) {
	p.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	ok(p.T, err)
	ok(p.T, chromedp.Do(p.ctx, chromedp.EmulateViewport(width, 760)))
	p.eval("(() => {" + read(p.T, "../node_modules/axe-core/axe.min.js") + `
		window.found = ""; axe.run({ iframes: false }).then((r) => { found = r.violations.map((v) => v.id + " " + v.nodes[0].html) + "done"; }); })()`)
	if p.await("found", "done"); p.eval("found") != "done" || p.eval("document.documentElement.scrollWidth > innerWidth") != "false" {
		p.Errorf("%s is too wide, or has violations: %s", name, p.eval("found"))
	}
	if foreign := p.eval(`performance.getEntriesByType("resource").map((r) => r.name).filter((url) => new URL(url).origin !== origin)`); foreign != "" {
		p.Errorf("%s fetched %s", name, foreign)
	}
	if *screenshots != "" {
		for suffix, capture := range map[string]chromedp.Action[[]byte]{"": chromedp.CaptureScreenshot(), "-whole": chromedp.FullScreenshot(100)} {
			picture, err := chromedp.Run(context.WithoutCancel(p.ctx), capture)
			ok(p.T, err)
			ok(p.T, os.WriteFile(filepath.Join(*screenshots, name+suffix+".png"), picture, 0o644))
		}
	}
}

// auditWideAndNarrow audits in both colour schemes, and leaves the page wide. Pictures are taken of all four ways.
func (p tab) auditWideAndNarrow(name string) {
	p.Helper()
	if *screenshots != "" {
		p.audit(name+"-dark", "dark", 1280)
		p.audit(name+"-phone", "light", 380)
	}
	p.audit(name+"-dark-phone", "dark", 380)
	p.audit(name, "light", 1280)
}
