//go:build !js

package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/evanw/esbuild/pkg/api"
)

// loadSite returns the benchmark's files: those at the end of a packed binary, or else fresh ones
// from the repository, with the archive that holds them.
func loadSite() (site fs.FS, archive []byte, err error) {
	if self, err := os.Executable(); err == nil {
		if packed, err := zip.OpenReader(self); err == nil {
			return packed, nil, nil
		}
	}
	if archive, err = buildArchive(); err != nil {
		return nil, nil, err
	}
	site, err = zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	return site, archive, err
}

func buildArchive() ([]byte, error) {
	bundled := api.Build(api.BuildOptions{
		EntryPoints: []string{"bench/page/main.js", "bench/page/first/*.js"}, EntryNames: "[name]", Outdir: "site",
		Bundle: true, Format: api.FormatESModule, MinifyWhitespace: true, MinifySyntax: true, LogLevel: api.LogLevelError,
		Loader: map[string]api.Loader{".wgsl": api.LoaderText}, Alias: map[string]string{"weft": "./dist/weft.mjs"},
	})
	if len(bundled.Errors) > 0 {
		return nil, errors.New("bundling the benchmark failed")
	}
	wasm, err := os.ReadFile("dist/weft.wasm")
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, file := range append(bundled.OutputFiles, api.OutputFile{Path: "weft.wasm", Contents: wasm}) {
		entry, err := writer.Create(filepath.Base(file.Path))
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(file.Contents); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return archive.Bytes(), err
}

// packBinary writes this program with the archive after it, where a zip reader finds it.
func packBinary(path string, archive []byte) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(program, archive...), 0o755)
}
