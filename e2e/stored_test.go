//go:build !js

package e2e_test

import (
	"strings"
	"testing"
)

// The links were made by released versions.
func TestStoredLinks(t *testing.T) {
	p, site := openTab(t), serve(t, files("../site"))
	p.visit(site + "/" + strings.TrimSpace(read(t, "testdata/kernel-1.txt")))
	p.await(find(".cm-content")+"?.textContent", "// Scales & shifts: 100% of x² #1")
	p.await(find(".cm-content")+".textContent", "{ b[id.x] = a[id.x] * params.factor + params.shift; }")
	p.await(find("#playground [name=threads]")+".value", "3")
	p.await(`[...document.querySelectorAll("#playground .inputs input")].map((input) => input.value).join("|")`,
		`[1.5, -2, 40]|3|{"factor": 2, "shift": 100}`)
	p.activate("#playground [type=submit]")
	p.await(`[...document.querySelectorAll(".results td")].map((cell) => cell.textContent)`, "103,96,180")

	p.visit(site + "/playground.html" + strings.TrimSpace(read(t, "testdata/script-1.txt")))
	p.await(textOf("#script .cm-content"), "// Squares & sums: 100% of x² #1")
	p.activate("#script [name=run]")
	p.await(textOf("#script .output"), "sum = [14]")
}
