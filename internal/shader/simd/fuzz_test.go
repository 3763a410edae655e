package simd

import (
	"errors"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/typed"
	"example.com/weft/internal/shader/verdicts"
)

// FuzzCompile holds that whatever the front end accepts becomes valid WebAssembly, or is refused with its place.
func FuzzCompile(f *testing.F) {
	for i, program := range verdicts.All() {
		if program.ErrorLine == 0 {
			f.Add(program.Source, i%2 == 0, i%3 == 0)
		}
	}
	config := wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesThreads)
	runtime := wazero.NewRuntimeWithConfig(f.Context(), config)
	f.Fuzz(func(t *testing.T, source string, check, forWazero bool) {
		module, err := shader.Check(source, shader.Options{Debug: check})
		if err != nil {
			return
		}
		kernel, err := Compile(module, Options{Shared: true, Stoppable: forWazero, ForWazero: forWazero, Check: check, Finite: check})
		if _, refused := errors.AsType[*typed.Error](err); refused {
			return
		}
		compiled, err := runtime.CompileModule(t.Context(), kernel.Wasm)
		if err == nil {
			err = compiled.Close(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
