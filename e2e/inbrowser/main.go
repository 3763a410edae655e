//go:build !js

// Command inbrowser runs a program in a headless browser and prints its output.
//
//	inbrowser script.js              runs a module, with dist/weft.js loaded
//	inbrowser program.wasm [args]    runs a Go program; use it as "go test -exec" for GOOS=js
//	inbrowser -find                  fails if there is no browser
//
// WEFT_BROWSER chooses the browser.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"example.com/weft/e2e/harness"
)

//go:embed go.js
var goRunner []byte

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: inbrowser script.js | program.wasm [args]")
	}
	browser, err := harness.FindChromium()
	if err != nil || args[0] == "-find" {
		return err
	}
	if _, err := os.Stat(args[0]); err != nil {
		return err
	}
	files := http.NewServeMux()
	script := harness.Script{Browser: browser, Files: files, Output: os.Stdout}
	if ext := filepath.Ext(args[0]); ext == ".js" || ext == ".mjs" {
		files.Handle("/dist/", http.StripPrefix("/dist", http.FileServer(http.Dir("dist"))))
		files.Handle("/node_modules/", http.FileServer(http.Dir(".")))
		files.Handle("/harness/script/", http.StripPrefix("/harness/script", http.FileServer(http.Dir(filepath.Dir(args[0])))))
		script.Classic, script.Module = []string{"/dist/weft.js"}, "/harness/script/"+url.PathEscape(filepath.Base(args[0]))
	} else if err := serveGo(files, args); err != nil {
		return err
	} else {
		script.Classic, script.Module = []string{"/wasm_exec.js"}, "/go.js"
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return script.Run(ctx)
}

// serveGo serves a Go program with the toolchain's own wasm_exec.js, and nothing of Weft's.
func serveGo(files *http.ServeMux, args []string) error {
	root := os.Getenv("GOROOT")
	if root == "" {
		printed, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			return err
		}
		root = strings.TrimSpace(string(printed))
	}
	for path, file := range map[string]string{"/wasm_exec.js": filepath.Join(root, "lib/wasm/wasm_exec.js"), "/program.wasm": args[0]} {
		files.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	}
	files.HandleFunc("/args.json", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(args) })
	files.HandleFunc("/go.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write(goRunner)
	})
	return nil
}
