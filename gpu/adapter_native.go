//go:build !js

package gpu

import (
	"os"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/cpu"
)

type platformSettings struct{}

// settle adds what follows from the options and from the environment.
func (s *settings) settle() error {
	if os.Getenv("WEFT_CHECK") == "1" && !s.choice.specific && !s.cpu.Check {
		Check(CheckOptions{}).apply(s)
	}
	if s.choice.specific && s.choice.id.Type == CPU {
		OnCPU().apply(s)
	}
	return nil
}

func openCPU(options cpu.Options) (driver.Device, error) { return cpu.Open(options) }

func (*platformSettings) adopted(*platformSettings) bool { return false }

func handleOf(any) any { return nil }
