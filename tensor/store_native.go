//go:build !js

package tensor

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Tuning results are only a cache, so a store that cannot be read or written is no error.

func tuningFolder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "weft"), err
}

func loadTuning() string {
	folder, err := tuningFolder()
	if err != nil {
		return ""
	}
	file, err := os.Open(filepath.Join(folder, "tuning"))
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return string(text)
}

// saveTuning renames a finished file into place, so that another process never reads half of one.
func saveTuning(results string) {
	folder, err := tuningFolder()
	if err != nil || os.MkdirAll(folder, 0o755) != nil {
		return
	}
	file, err := os.CreateTemp(folder, "tuning-*")
	if err != nil {
		return
	}
	_, err = file.WriteString(results)
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), filepath.Join(folder, "tuning")) != nil {
		_ = os.Remove(file.Name())
	}
}
