//go:build !js

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	plain    = "Weft, plain"
	recorded = "Weft, recorded"
)

// results is the contents of results.json.
type results struct {
	Adapter    string   `json:"adapter"`
	Browser    string   `json:"browser"`
	Date       string   `json:"date"`
	Contenders []string `json:"contenders"`
	Rows       []row    `json:"rows"`
	Notes      []string `json:"notes,omitempty"`
}

type row struct {
	Name string `json:"name"`
	// Work is the row's amount of work in Unit × milliseconds, if it has a rate.
	Work float64 `json:"work,omitempty"`
	Unit string  `json:"unit,omitempty"`
	// Cold gives each cell a new browser. Cores, if set, is how many that browser may use.
	Cold       bool            `json:"cold,omitempty"`
	Cores      int             `json:"cores,omitempty"`
	Contenders []string        `json:"contenders"`
	Results    map[string]cell `json:"results"`
}

// cell is one contender's result in one row.
type cell struct {
	// Ms is the median time of a run, over batches of Runs runs. Least and Most are the extremes.
	Ms      float64        `json:"ms,omitempty"`
	Least   float64        `json:"least,omitempty"`
	Most    float64        `json:"most,omitempty"`
	Runs    int            `json:"runs,omitempty"`
	Error   string         `json:"error,omitempty"`
	Details map[string]any `json:"details,omitempty"`
	// Kernels is Weft's GPU time in a run, by kernel.
	Kernels map[string]float64 `json:"kernels,omitempty"`
}

func (c cell) succeeded() bool { return c.Ms > 0 && c.Error == "" }

// pending returns the contenders that have no result yet.
func (r row) pending() []string {
	return slices.DeleteFunc(slices.Clone(r.Contenders), func(contender string) bool {
		_, done := r.Results[contender]
		return done
	})
}

func (r row) fail(contender string, err error) {
	failed := r.Results[contender]
	failed.Error = err.Error()
	r.Results[contender] = failed
}

// best returns the fastest of the contenders' cells that succeeded, or else one that failed, or else the zero cell.
func (r row) best(contenders ...string) cell {
	var best cell
	for _, contender := range contenders {
		if c, ran := r.Results[contender]; ran && (!best.succeeded() || c.succeeded() && c.Ms < best.Ms) {
			best = c
		}
	}
	return best
}

func (r results) weftFailures() error {
	var failures []error
	for _, row := range r.Rows {
		for _, contender := range r.Contenders {
			if failure := row.Results[contender].Error; failure != "" && strings.HasPrefix(contender, "Weft") {
				failures = append(failures, fmt.Errorf("%s failed %q: %s", contender, row.Name, failure))
			}
		}
	}
	return errors.Join(failures...)
}

func (r results) save(folder string) error {
	indented, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	files := map[string]string{"results.json": string(indented) + "\n", "results.md": r.table(), "chart.svg": r.chart()}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
