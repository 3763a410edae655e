package codegen

import (
	"strings"
	"testing"
)

func TestOnlyLoopsFromZeroAreUnrolled(t *testing.T) {
	for head, refused := range map[string]bool{"i = 0u; i < 2u; i++": false, "i = 1u; i < 4u; i++": true, "i = 0u; i < 4u; i += 2u": true} {
		func() {
			defer func() {
				if problem := recover(); (problem != nil) != refused {
					t.Errorf("%s gave %v", head, problem)
				}
			}()
			unroll(&strings.Builder{}, "for (var "+head+") { // unroll\n  f(i);\n}", map[string]int{})
		}()
	}
}
