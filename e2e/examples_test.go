//go:build !js

package e2e_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// examplePages has each example's test, by the name of its page.
var examplePages = []struct {
	name string
	test func(tab)
}{{"galaxy", galaxyExample}, {"filters", filtersExample}, {"digits", digitsExample}, {"speed", speedExample}}

func TestSiteExamples(t *testing.T) {
	browser := openTab(t)
	site := browser.serveSite()
	for _, page := range examplePages {
		t.Run(page.name, func(t *testing.T) {
			p := tab{t, browser.ctx}
			p.visit(site + page.name + ".html")
			p.await(textOf("#adapter"), "Running on")
			page.test(p)
			p.auditWideAndNarrow(page.name)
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
	p.activate("#digits [name=train]")
	p.await(statusOf("digits"), "test digits")
	p.is("document.activeElement.name", "train")
	p.is(statusOf("digits")+".match(/[0-9.]+/)[0] > 30", "true")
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
