//go:build !js

package e2e_test

import (
	"archive/zip"
	"html"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestSiteLinksLeadSomewhere(t *testing.T) {
	site := os.DirFS("../site")
	links := regexp.MustCompile(`<(?:a|img|link|script) [^>]*?(?:href|src)="([^"]*)"`)
	pages := 0
	ok(t, fs.WalkDir(site, ".", func(page string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(page) != ".html" {
			return err
		}
		pages++
		for _, match := range links.FindAllStringSubmatch(read(t, "../site/"+page), -1) {
			target, err := (&url.URL{Path: "/" + page}).Parse(html.UnescapeString(match[1]))
			ok(t, err)
			if target.Host != "" {
				continue
			}
			contents, err := fs.ReadFile(site, target.Path[1:])
			if err != nil || target.Fragment != "" && !strings.Contains(string(contents), ` id="`+target.Fragment+`"`) {
				t.Errorf("%s links to %s, which is not there", page, match[1])
			}
		}
		return nil
	}))
	markdown, _ := filepath.Glob("../docs/*.md")
	if pages < len(markdown) {
		t.Errorf("the site has only %d pages", pages)
	}
	for _, path := range markdown {
		if name := filepath.Base(path); !strings.Contains(read(t, "../README.md"), "](docs/"+name+") |") {
			t.Errorf("the README's tables, which give the manual its order, lack %s", name)
		}
	}
}

func TestSiteArchiveHasTheBuild(t *testing.T) {
	archive, err := zip.OpenReader("../site/weft.zip")
	ok(t, err)
	defer func() { _ = archive.Close() }()
	built, _ := filepath.Glob("../dist/weft*")
	for _, path := range append(built, "../LICENSE") {
		if contents, err := fs.ReadFile(archive, filepath.Base(path)); err != nil || string(contents) != read(t, path) {
			t.Errorf("weft.zip lacks %s: %v", path, err)
		}
	}
}

func TestSiteHomeAndManualWithoutWebGPU(t *testing.T) {
	p := openTabWithoutWebGPU(t)
	site := p.serveSite()
	p.visit(site)
	p.await(textOf("#adapter"), "on your CPU")
	p.await(find("#picture")+".width", "480")
	p.await(pixel("#picture", 0.5, 0.5)+"[3]", "255")

	p.visit(site + "docs/tutorial.html")
	p.activate("#run-a-model ~ .example button")
	p.await(textOf("#run-a-model ~ .example [role=status]"), "Done, on the CPU.")
	p.is(textOf("#run-a-model ~ .example .output"), "x\n[0, 1]\n")
}

func TestSiteHomeAndManual(t *testing.T) {
	p := openTab(t)
	site := p.serveSite()

	p.visit(site)
	p.await(find("#picture")+".width", "480")
	p.await(pixel("#picture", 0.5, 0.5)+"[3]", "255")
	before := p.eval(find("#picture") + ".toDataURL()")
	p.fill("#slider", "100")
	p.await(find("#picture")+".toDataURL() !== `"+before+"`", "true")
	p.fill("#slider", "50")
	p.auditWideAndNarrow("home")
	p.audit("home-phone", "light", 380)
	for _, selector := range []string{"h1", ".hero .primary", ".figures", "#picture"} {
		p.is(find(selector)+".getBoundingClientRect().bottom < innerHeight", "true")
	}
	p.is(find(".hero pre")+".getBoundingClientRect().top < innerHeight - 50", "true")

	p.visit(site + "docs/")
	p.auditWideAndNarrow("manual-index")
	p.fill("[type=search]", "zzzzqq")
	p.await(textOf("search p"), "No page mentions")
	p.fill("[type=search]", "")
	p.reach("[type=search]")
	p.press("einsum")
	p.await(textOf("search li"), "Linear algebra: einsum")
	p.press(kb.Enter)
	p.await("location.href + document.readyState", "linear-algebra.html#einsumcomplete")
	p.is(textOf("[aria-current=page]"), "Linear algebra")

	p.activate("#einsum ~ .example button")
	p.await(textOf("#einsum ~ .example [role=status]"), "Done.")
	p.is(textOf("#einsum ~ .example .output"), "[7, 15]\n[5]\n[8, 2, 5]\n")
	p.is(textOf("#einsum ~ .example .token.keyword"), "const")
	p.auditWideAndNarrow("manual")
	p.activate("#einsum ~ .example a")
	p.await(textOf("#script .cm-content"), `console.log(await gpu.readback(gpu.einsum("ii", m)));`)
}
