//go:build !js

package e2e_test

import (
	"bufio"
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"example.com/weft/e2e/harness"
)

var patience = flag.Duration("patience", 3*time.Minute, "how long to wait for a page to change")

// tab is one Chromium tab, with helpers that fail the test.
type tab struct {
	*testing.T
	ctx context.Context
}

func openTab(t *testing.T) tab { return launchTab(t, harness.Launch{}) }

func openTabWithoutWebGPU(t *testing.T) tab { return launchTab(t, harness.Launch{WithoutWebGPU: true}) }

func launchTab(t *testing.T, launch harness.Launch) tab {
	t.Parallel()
	path, err := harness.FindChromium()
	ok(t, err)
	browser, err := launch.Open(t.Context(), path, "about:blank")
	ok(t, err)
	t.Cleanup(browser.Close)
	return tab{t, browser.Tab}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p tab) visit(url string) {
	p.Helper()
	ok(p.T, chromedp.Do(p.ctx, chromedp.Navigate("about:blank"), chromedp.Navigate(url)))
}

// try gives the text of an expression, which may use await.
func (p tab) try(expression string) (string, error) {
	return chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String("+expression+"))()", chromedp.EvalAwaitPromise))
}

func (p tab) eval(expression string) string {
	p.Helper()
	value, err := p.try(expression)
	ok(p.T, err)
	return value
}

// await polls an expression until its text has want in it. It may fail meanwhile, as it does while a page is replaced.
func (p tab) await(expression, want string) {
	p.Helper()
	holds := func() bool {
		value, err := p.try(expression)
		return err == nil && strings.Contains(value, want)
	}
	for deadline := time.Now().Add(*patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("%s is %q, which lacks %q", expression, p.eval(expression), want)
		}
	}
}

// expect visits a page that ends its title with a full stop when it is done.
func (p tab) expect(url string, want ...string) {
	p.Helper()
	p.visit(url)
	p.await("document.title.endsWith('.')", "true")
	for _, text := range want {
		if title := p.eval("document.title"); !strings.Contains(title, text) {
			p.Errorf("%s: %q lacks %q", url, title, text)
		}
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func files(folder string) http.Handler { return http.FileServer(http.Dir(folder)) }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	ok(t, err)
	return string(data)
}

// folderOf makes a folder outside the checkout.
func folderOf(t *testing.T, contents map[string]string) string {
	folder := t.TempDir()
	for name, text := range contents {
		path := filepath.Join(folder, name)
		ok(t, os.MkdirAll(filepath.Dir(path), 0o755))
		ok(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return folder
}

func run(t *testing.T, folder string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output)
}

// start runs a server until the test ends, and returns the first line that it prints.
func start(t *testing.T, folder string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir, command.Stderr = folder, os.Stderr
	output, err := command.StdoutPipe()
	ok(t, err)
	ok(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	ok(t, err)
	return strings.TrimSpace(line)
}
