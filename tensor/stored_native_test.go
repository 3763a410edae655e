//go:build !js

package tensor_test

import (
	"os"
	"path/filepath"
)

// replaceTuningStore gives the test a store that holds the text, and returns a function that reads it.
func (r rig) replaceTuningStore(text string) func() string {
	// The cache folder follows from these.
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		r.Setenv(name, r.TempDir())
	}
	cache, err := os.UserCacheDir()
	r.ok(err)
	path := filepath.Join(cache, "weft", "tuning")
	r.ok(os.MkdirAll(filepath.Dir(path), 0o755))
	r.ok(os.WriteFile(path, []byte(text), 0o644))
	return func() string {
		contents, err := os.ReadFile(path)
		r.ok(err)
		return string(contents)
	}
}
