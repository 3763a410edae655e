//go:build cgo

package native

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/dialect"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// This wgpu lists f16 and subgroups, but its compiler does not know their WGSL.
var lacks = []string{"f16", "subgroups"}

// translate checks a shader, and writes it in the WGSL that wgpu's compiler knows.
func translate(desc driver.PipelineDescriptor) (*dialect.Program, error) {
	module, err := shader.Check(desc.Source, shader.Options{Entry: desc.Entry, Constants: desc.Constants, Lacks: lacks})
	if err != nil {
		return nil, shaderError(err)
	}
	code, err := dialect.Write(module, dialect.Options{Unguarded: desc.Generated})
	return code, shaderError(err)
}

func shaderError(err error) error {
	if problem, ok := errors.AsType[*typed.Error](err); ok {
		return &driver.ShaderError{Line: problem.Line, Column: problem.Column, Message: problem.Message, PastLimit: problem.Problem == syntax.PastLimit}
	}
	return err
}

// framing matches the lines of wgpu's report that only frame it, or that quote a text which the caller never saw.
var framing = regexp.MustCompile(`^(wgpu\.|Caused by|In wgpu|[\d ]*[│┌·]|$)`)

// refusal explains wgpu's failure on a shader that is valid.
func refusal(err error) error {
	if errors.Is(err, driver.ErrLost) || errors.Is(err, driver.ErrOutOfMemory) {
		return err
	}
	var reasons []string
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); !framing.MatchString(line) {
			// wgpu repeats the reason for each layer that passes it on.
			if reason := strings.TrimPrefix(line, "Shader '' parsing error: "); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	return &driver.ShaderError{Message: "the kernel is valid WGSL, but wgpu cannot compile it: " + strings.Join(reasons, "; ")}
}
