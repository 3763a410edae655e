//go:build !js

package harness

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

//go:embed page.js
var pageScript []byte

// Script is a JavaScript module to run in a page.
type Script struct {
	// Browser is the path of the browser.
	Browser string
	// Launch is how to start it.
	Launch Launch
	// Isolated makes the page cross-origin isolated, so that its workers can share memory.
	Isolated bool
	// Files serves everything but /harness/.
	Files http.Handler
	// Classic are the paths of classic scripts to load first.
	Classic []string
	// Module is the path of the module. The run ends when its top level has finished.
	Module string
	// Output receives what the page logs.
	Output io.Writer
	// OnReport, if set, receives what the page passes to harness.report.
	OnReport func(json.RawMessage)
}

// Run returns the error that the module threw, if any.
func (s Script) Run(ctx context.Context) error {
	ended := make(chan string, 1)
	var browser *Browser
	var opened sync.WaitGroup
	opened.Add(1)

	mux := http.NewServeMux()
	mux.Handle("/", s.Files)
	mux.HandleFunc("GET /harness/{$}", s.servePage)
	mux.HandleFunc("GET /harness/page.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write(pageScript)
	})
	mux.HandleFunc("POST /harness/{verb}", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		switch r.PathValue("verb") {
		case "log":
			_, err = s.Output.Write(body)
		case "report":
			if s.OnReport != nil {
				s.OnReport(body)
			}
		case "crash-gpu":
			opened.Wait()
			err = browser.CrashGPU()
		case "end":
			select {
			case ended <- string(body):
			default:
			}
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	browser, err := s.Launch.Open(ctx, s.Browser, server.URL+"/harness/")
	opened.Done()
	if err != nil {
		return err
	}
	defer browser.Close()
	select {
	case failure := <-ended:
		if failure != "" {
			return errors.New(failure)
		}
		return nil
	case <-browser.exited:
		return fmt.Errorf("the browser ended before %s did", s.Module)
	case <-ctx.Done():
		return fmt.Errorf("%s did not finish: %w", s.Module, ctx.Err())
	}
}

func (s Script) servePage(w http.ResponseWriter, _ *http.Request) {
	if s.Isolated {
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
	}
	page := `<!doctype html><meta charset="utf-8"><title>Weft</title><link rel="icon" href="data:,"><body>`
	for _, path := range s.Classic {
		page += `<script src="` + html.EscapeString(path) + `"></script>`
	}
	page += `<script src="page.js" data-module="` + html.EscapeString(s.Module) + `"></script>`
	_, _ = io.WriteString(w, page)
}
