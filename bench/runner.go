//go:build !js

package main

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/e2e/harness"
)

// runner measures rows in one page for as long as it can, since a new browser takes time to start.
type runner struct {
	files http.Handler
	// page is nil when none is open.
	page  *page
	notes []string
}

func (r *runner) openPage(ctx context.Context, launch harness.Launch) (err error) {
	if r.page == nil {
		r.page, err = openPage(ctx, r.files, launch)
	}
	return err
}

func (r *runner) closePage() {
	if r.page != nil {
		r.page.close()
		r.page = nil
	}
}

// measure gives each of the row's contenders a result or an error. It fails only when ctx ends.
func (r *runner) measure(ctx context.Context, row *row) error {
	row.Results = map[string]cell{}
	for pending := row.pending(); len(pending) > 0; pending = row.pending() {
		var err error
		if row.Cold {
			pending = pending[:1]
			err = r.runCold(ctx, row, pending)
		} else {
			err = r.run(ctx, row, pending, harness.Launch{})
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			for _, contender := range pending {
				row.fail(contender, err)
			}
		}
		// A failure may have damaged a library or the GPU process.
		if slices.ContainsFunc(pending, func(contender string) bool { return row.Results[contender].Error != "" }) {
			r.closePage()
		}
	}
	return nil
}

// run has the page measure some cells. If it hangs or ends in a contender's turn, that cell fails and the
// unfinished ones stay pending. An error is one that no contender is to blame for.
func (r *runner) run(ctx context.Context, row *row, contenders []string, launch harness.Launch) error {
	if err := r.openPage(ctx, launch); err != nil {
		return err
	}
	r.page.jobs <- job{Row: row.Name, Contenders: contenders}
	turn := ""
	for {
		m, err := r.page.next()
		switch {
		case err != nil && turn == "":
			return err
		case err != nil:
			row.fail(turn, err)
			return nil
		case m.Done:
			return nil
		case m.Turn != "":
			turn = m.Turn
		case m.Note != "":
			r.notes = append(r.notes, m.Note)
		}
		maps.Copy(row.Results, m.Cells)
	}
}

// runCold is run in a browser of its own, whose driver may not use the shaders that it has compiled before.
func (r *runner) runCold(ctx context.Context, row *row, contenders []string) (err error) {
	launch := harness.Launch{Env: []string{"__GL_SHADER_DISK_CACHE=0", "MESA_SHADER_CACHE_DISABLE=true"}}
	if row.Cores > 0 {
		if launch.Through, err = taskset(row.Cores); err != nil {
			return err
		}
	}
	r.closePage()
	defer r.closePage()
	return r.run(ctx, row, contenders, launch)
}

// taskset returns the command that holds a program to the first few of the cores that this one may use.
func taskset(cores int) ([]string, error) {
	printed, err := exec.Command("taskset", "-p", strconv.Itoa(os.Getpid())).Output()
	if err != nil {
		return nil, fmt.Errorf("limiting the cores needs Linux's taskset: %w", err)
	}
	line := strings.TrimSpace(string(printed))
	allowed, ok := new(big.Int).SetString(line[strings.LastIndex(line, " ")+1:], 16)
	if !ok {
		return nil, fmt.Errorf("taskset printed no mask of cores: %q", line)
	}
	var chosen []string
	for core := range allowed.BitLen() {
		if allowed.Bit(core) == 1 && len(chosen) < cores {
			chosen = append(chosen, strconv.Itoa(core))
		}
	}
	return []string{"taskset", "-c", strings.Join(chosen, ",")}, nil
}
