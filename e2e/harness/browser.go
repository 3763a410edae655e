//go:build !js

// Package harness runs scripts in a real browser with WebGPU. The tests, the benchmark and
// "build.sh run" share it.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
)

// Browser is a headless browser showing one page.
type Browser struct {
	// Tab is the chromedp context. It is nil for Firefox, which is only started and stopped.
	Tab   context.Context
	close func()
	// exited is closed when the browser has ended, for whatever reason.
	exited <-chan struct{}
}

// Close ends the browser.
func (b *Browser) Close() { b.close() }

var chromiumNames = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	`C:\Program Files\Google\Chrome\Application\chrome.exe`,
}

// FindChromium returns the browser that WEFT_BROWSER names, or else an installed Chromium or Chrome.
func FindChromium() (string, error) {
	if path := os.Getenv("WEFT_BROWSER"); path != "" {
		return path, nil
	}
	return find(chromiumNames, "install Chromium or Google Chrome, or set WEFT_BROWSER to its path")
}

// FindFirefox returns an installed Firefox.
func FindFirefox() (string, error) {
	return find([]string{"firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"}, "install Firefox")
}

func find(names []string, cure string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no browser was found: " + cure)
}

// Launch changes how Chromium's process is started.
type Launch struct {
	// Env holds further environment variables, as NAME=value.
	Env []string
	// Through is a command, such as taskset with its arguments, that is given the browser's command line.
	Through []string
	// WithoutWebGPU leaves the page without an adapter.
	WithoutWebGPU bool
}

// Open starts the browser at path on a URL, with a new profile.
func (l Launch) Open(ctx context.Context, path, url string) (*Browser, error) {
	if !strings.Contains(filepath.Base(path), "firefox") {
		return l.openChromium(ctx, path, url)
	}
	if l.Env != nil || l.Through != nil || l.WithoutWebGPU {
		return nil, errors.New("only Chromium can be started with other variables, through a command or without WebGPU")
	}
	return openFirefox(ctx, path, url)
}

// hasGPU guesses from the device files; other systems than Linux always have one.
func hasGPU() bool {
	for _, pattern := range []string{"/dev/dri/renderD*", "/dev/nvidia[0-9]*", "/dev/dxg"} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return true
		}
	}
	return runtime.GOOS != "linux"
}

func (l Launch) chromiumFlags() map[string]any {
	flags := map[string]any{
		"headless": true, "no-first-run": true, "no-default-browser-check": true, "no-sandbox": os.Geteuid() == 0,
		"disable-background-networking": true, "disable-component-update": true, "disable-sync": true, "disable-quic": true,
		"disable-extensions": true, "disable-breakpad": true, "disable-dev-shm-usage": true, "password-store": "basic",
		"disable-background-timer-throttling": true, "disable-renderer-backgrounding": true,
		"enable-unsafe-webgpu": true, "ignore-gpu-blocklist": true, "enable-gpu": true, "disable-gpu-watchdog": true,
		// Timestamps are otherwise rounded to 0.1 ms.
		"enable-webgpu-developer-features": true,
		// An origin on this machine that does not count as secure.
		"host-resolver-rules": "MAP insecure.test 127.0.0.1",
		// These let tests collect garbage, see the heap, and crash the GPU process more than once.
		"js-flags": "--expose-gc", "enable-precise-memory-info": true,
		"disable-gpu-process-crash-limit": true, "disable-domain-blocking-for-3d-apis": true,
	}
	if l.WithoutWebGPU {
		flags["enable-unsafe-webgpu"], flags["enable-gpu"], flags["enable-webgpu-developer-features"] = false, false, false
		flags["disable-gpu"], flags["disable-features"] = true, "WebGPUService"
	} else if runtime.GOOS == "linux" {
		flags["enable-features"] = "Vulkan"
		if hasGPU() {
			flags["use-angle"], flags["disable-vulkan-surface"] = "vulkan", true
		} else {
			// Without these, drawing to a canvas loses a SwiftShader device.
			flags["use-vulkan"], flags["use-angle"] = "swiftshader", "swiftshader"
		}
	}
	return flags
}

func (l Launch) openChromium(ctx context.Context, path, url string) (*Browser, error) {
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.WindowSize(1280, 900), chromedp.Env(l.Env...)}
	if l.Through != nil {
		options = append(options, chromedp.ExecPath(l.Through[0]), chromedp.ModifyCmdFunc(func(command *exec.Cmd) {
			command.Args = slices.Concat(l.Through, []string{path}, command.Args[1:])
		}))
	}
	for name, value := range l.chromiumFlags() {
		options = append(options, chromedp.Flag(name, value))
	}
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}))
	b := &Browser{Tab: tab, exited: tab.Done(), close: func() {
		closeTab()
		stop()
	}}
	if err := chromedp.Do(tab, chromedp.Navigate(url)); err != nil {
		b.Close()
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	return b, nil
}

// CrashGPU kills Chromium's GPU process.
func (b *Browser) CrashGPU() error {
	if b.Tab == nil {
		return errors.ErrUnsupported
	}
	_, err := chromedp.CallBrowser(b.Tab, browser.CrashGPUProcess, cdp.Empty{})
	return err
}

const firefoxSettings = `
user_pref("dom.webgpu.enabled", true);
user_pref("gfx.webgpu.ignore-blocklist", true);
user_pref("dom.max_script_run_time", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disabled", true);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
`

func openFirefox(ctx context.Context, path, url string) (*Browser, error) {
	profile, err := os.MkdirTemp("", "weft-firefox")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	firefox := exec.CommandContext(ctx, path, "--headless", "--no-remote", "--profile", profile, url)
	firefox.Cancel, firefox.WaitDelay = func() error { return firefox.Process.Signal(os.Interrupt) }, 5*time.Second
	exited := make(chan struct{})
	b := &Browser{exited: exited, close: func() {
		stop()
		<-exited
		_ = os.RemoveAll(profile)
	}}
	if err = os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600); err == nil {
		err = firefox.Start()
	}
	go func() {
		defer close(exited)
		_ = firefox.Wait() // it ends by being interrupted
	}()
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}
