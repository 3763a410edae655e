//go:build !js

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

// cuda is no peer, since no page can use it: it shows what the card can do.
const cuda = "PyTorch on CUDA"

//go:embed cuda.py
var cudaScript string

// addCUDA gives a further cell to each row that cuda.py has.
func (r *results) addCUDA(ctx context.Context, python string) error {
	arguments := []string{"-c", cudaScript}
	for _, row := range r.Rows {
		arguments = append(arguments, row.Name)
	}
	command := exec.CommandContext(ctx, python, arguments...)
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return fmt.Errorf("timing PyTorch: %w", err)
	}
	var times map[string]float64
	if err := json.Unmarshal(printed, &times); err != nil {
		return fmt.Errorf("reading PyTorch's times: %w", err)
	}
	r.Contenders = append(r.Contenders, cuda)
	for _, row := range r.Rows {
		if ms, timed := times[row.Name]; timed {
			row.Results[cuda] = cell{Ms: ms}
		}
	}
	return nil
}
