//go:build !js

package e2e_test

import (
	"flag"
	"fmt"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var allOnWebGPU = flag.Bool("all-on-webgpu", false, "also run on WebGPU the site's examples that a software adapter is slow to compile")

// examplePages has each example's test, by the name of its page.
var examplePages = []struct {
	name        string
	test        func(tab)
	manyShaders bool
}{
	{name: "galaxy", test: galaxyExample},
	{name: "filters", test: filtersExample},
	{name: "ocr", test: ocrExample, manyShaders: true},
	{name: "digits", test: digitsExample, manyShaders: true},
	{name: "speed", test: speedExample, manyShaders: true},
}

func TestSiteExamplesWithoutWebGPU(t *testing.T) {
	browser := openTabWithoutWebGPU(t)
	site := browser.serveSite()
	for _, page := range examplePages {
		t.Run(page.name, func(t *testing.T) {
			p := tab{t, browser.ctx}
			p.visit(site + page.name + ".html")
			p.await(textOf("#adapter"), "there is no WebGPU here")
			page.test(p)
			p.auditWideAndNarrow(page.name)
		})
	}
}

func TestSiteExamplesOnWebGPU(t *testing.T) {
	browser := openTab(t)
	site := browser.serveSite()
	for _, page := range examplePages {
		if page.manyShaders && !*allOnWebGPU {
			continue
		}
		t.Run(page.name, func(t *testing.T) {
			p := tab{t, browser.ctx}
			p.visit(site + page.name + ".html?backend=webgpu")
			p.await(textOf("#adapter"), "Running on")
			p.is(textOf("#adapter")+".includes('your CPU')", "false")
			page.test(p)
		})
	}
}

func galaxyExample(p tab) {
	p.await(statusOf("galaxy"), "stars")
	before := p.eval(find("canvas") + ".toDataURL()")
	p.activate("#galaxy button")
	p.await(find("canvas")+".toDataURL() !== `"+before+"`", "true")
	p.activate("#galaxy button")
	p.is(textOf("#galaxy button"), "Play")
}

// redDisc is a picture that is transparent around a disc. It has no size of its own.
const redDisc = `new File(['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 2"><circle cx="2" cy="1" r="0.7" fill="red"/></svg>'],
	"disc.svg", { type: "image/svg+xml" })`

func filtersExample(p tab) {
	p.await(statusOf("filters"), "original")
	p.drop(`new File(["no"], "notes.txt")`)
	p.await(statusOf("filters"), "notes.txt is not a picture")
	p.drop(redDisc)
	p.await(statusOf("filters"), "384 × 192, original")
	p.drop(`new File([await (() => {
		const context = Object.assign(new OffscreenCanvas(40, 20).getContext("2d"), { fillStyle: "red" });
		context.fill(new Path2D("M13 10a7 7 0 1 0 0-0.01z"));
		return context.canvas.convertToBlob();
	})()], "disc.png")`)
	p.await(statusOf("filters"), "40 × 20, original")

	p.reach("#filters select")
	p.eval(`new MutationObserver(() => { window.wasBusy = true; }).observe(` + find("#filters") + `, { attributeFilter: ["aria-busy"] })`)
	for _, name := range []string{"blur", "sharpen", "posterise", "edges"} {
		p.press(kb.ArrowDown)
		p.await(statusOf("filters"), name)
		centre := "255,0,0,255"
		if name == "edges" {
			centre = "0,0,0,255"
		}
		p.await(pixel("canvas", 0.5, 0.5), centre)
		p.is(pixel("canvas", 0.05, 0.5), "0,0,0,0")
		if name == "blur" {
			// The rim fades out, and stays red.
			p.is("(([red, , , alpha]) => red > 250 && alpha > 0 && alpha < 250)("+pixel("canvas", 0.33, 0.5)+")", "true")
		}
	}
	p.is("window.wasBusy + ' ' + "+find("#filters")+".ariaBusy", "true null")
}

// lettering is an expression for a picture of two lines of text on nothing, which is turned about its centre.
// It names a font, since the model doubles a letter of some others.
func lettering(colour string, degrees int) string {
	return fmt.Sprintf(`new File(['<svg xmlns="http://www.w3.org/2000/svg" viewBox="-150 -100 300 200">' +
		'<g font-family="DejaVu Sans, sans-serif" font-size="28" text-anchor="middle" fill="%s" transform="rotate(%d)">' +
		'<text y="-12">Platform 42</text><text y="32">Way out</text></g></svg>'], "sign.svg", { type: "image/svg+xml" })`, colour, degrees)
}

func ocrExample(p tab) {
	reads := func(want string) {
		p.Helper()
		p.await(statusOf("ocr")+" + "+find("#ocr")+".ariaBusy", ".null")
		// The model was trained mostly on Chinese, and sometimes drops a space.
		p.is(textOf(".output pre")+".replaceAll(' ', '')", want)
	}
	p.is(`performance.getEntriesByType("resource").some(({ name }) => name.includes("onnx"))`, "false")
	p.eval(`new MutationObserver(() => { window.said += ` + statusOf("ocr") + `; }).observe(` + find("#ocr [role=status]") + `, { childList: true })`)
	p.activate("#ocr button")
	reads("HarbourBakery\nFreshbreadfrom7:30\nClosedonMondays")
	p.is(`said.includes("10.8 MB") && said.includes("3 of 3 lines")`, "true")

	p.drop(`new File(["no"], "notes.txt")`)
	p.await(statusOf("ocr"), "notes.txt is not a picture")
	p.drop(`new File([await new OffscreenCanvas(900, 1).getContext("2d").canvas.convertToBlob()], "thin.png")`)
	reads("")
	// Upside down, "out" reads well as "no".
	p.drop(lettering("white", 165))
	reads("Platform42\nWayout")
}

// stroke drags the mouse through points of the digits' pad.
func (p tab) stroke(points ...[2]float64) {
	p.Helper()
	var left, top float64
	_, err := fmt.Sscan(p.eval("((pad) => (pad.scrollIntoView(), (({ x, y }) => x + ' ' + y)(pad.getBoundingClientRect())))("+find(".pad")+")"), &left, &top)
	ok(p.T, err)
	mouse := func(kind input.DispatchMouseEventType, at [2]float64) {
		ok(p.T, chromedp.Do(p.ctx, chromedp.MouseEvent(kind, left+at[0], top+at[1], chromedp.ButtonLeft, chromedp.ClickCount(1))))
	}
	mouse(input.DispatchMouseEventTypeMousePressed, points[0])
	for _, at := range points[1:] {
		mouse(input.DispatchMouseEventTypeMouseMoved, at)
	}
	mouse(input.DispatchMouseEventTypeMouseReleased, points[len(points)-1])
}

func digitsExample(p tab) {
	// The page then draws the same batches on every run.
	p.eval("(window.seed = 1, Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647)")
	p.activate("#digits [name=train]")
	p.await(statusOf("digits"), "test digits")
	p.is("document.activeElement.name", "train")
	p.is(statusOf("digits")+".match(/[0-9.]+/)[0] > 80", "true")
	awaitDigit := func() { p.await("/[0-9]/.test("+textOf("output")+")", "true") }
	p.activate("#digits [name=sample]")
	awaitDigit()

	p.stroke([2]float64{100, 100})
	p.await(statusOf("digits"), "Draw a digit")
	p.is(textOf("output"), "?")

	// A large seven in the middle and a small one in a corner are the same to the network.
	seven := func(x, y, size float64) string {
		p.click("#digits [name=clear]")
		p.stroke([2]float64{x, y}, [2]float64{x + 3*size, y}, [2]float64{x + size, y + 4*size})
		awaitDigit()
		p.is(textOf("output"), "7")
		return p.eval(find(".seen") + ".toDataURL()")
	}
	if seven(50, 30, 32) != seven(140, 8, 8) {
		p.Error("the network sees a digit by its place or its size")
	}
}

func speedExample(p tab) {
	p.activate("#speed button")
	p.await(statusOf("speed"), "times as long here as on an H100")
	rates := p.eval(each("#speed td:is(:nth-child(2), :nth-child(3))", "textContent"))
	if !regexp.MustCompile(`^([1-9][0-9]{0,2}(\.[0-9]+)? [kMGT]?(FLOP|B| keys)/s(\||$)){10}$`).MatchString(rates) {
		p.Errorf("the rates are %s", rates)
	}
	p.is(each("meter", "value > 0"), "true|true|true|true|true")
}
