package shader_test

import (
	"errors"
	"testing"

	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/typed"
	"example.com/weft/internal/shader/verdicts"
)

func TestVerdicts(t *testing.T) {
	for _, p := range verdicts.All() {
		_, err := shader.Check(p.Source, shader.Options{})
		if e, refused := errors.AsType[*typed.Error](err); refused != (p.ErrorLine != 0) || refused && e.Line != p.ErrorLine {
			t.Errorf("%s\nwant an error on line %d, and got %v", p.Name, p.ErrorLine, err)
		}
	}
}
