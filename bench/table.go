//go:build !js

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// captured ends the name of a peer's second way to run. The two share a column, which shows the faster.
const captured = ", captured"

func threeDigits(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// timing is a cell's time, with its rate if the row has one.
func (r row) timing(c cell) string {
	switch {
	case c.Ms == 0:
		return ""
	case r.Unit != "":
		return fmt.Sprintf("%s ms, %s %s", threeDigits(c.Ms), threeDigits(r.Work/c.Ms), r.Unit)
	default:
		return threeDigits(c.Ms) + " ms"
	}
}

func (r results) table() string {
	var columns []string
	for _, contender := range r.Contenders {
		columns = append(columns, strings.TrimSuffix(contender, captured))
	}
	columns = slices.Compact(columns)

	var out strings.Builder
	fmt.Fprintf(&out, "%s; %s.\n\n| Work | %s |\n|---%s|\n", r.Adapter, r.Browser,
		strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
	for _, row := range r.Rows {
		out.WriteString("| " + row.Name)
		for _, column := range columns {
			if c := row.best(column, column+captured); c.Error != "" {
				out.WriteString(" | failed")
			} else {
				out.WriteString(" | " + row.timing(c))
			}
		}
		out.WriteString(" |\n")
	}
	out.WriteString(r.footprints())
	for _, note := range r.Notes {
		out.WriteString("\n- " + note)
	}
	return out.String() + "\n"
}

// footprints is a table of the cells that have measured their memory and their download, or nothing.
func (r results) footprints() string {
	const megabyte = 1e6
	var out strings.Builder
	for _, row := range r.Rows {
		for _, contender := range row.Contenders {
			details := row.Results[contender].Details
			memory, hasMemory := details["gpuBytes"].(float64)
			download, hasDownload := details["downloadBytes"].(float64)
			if hasMemory && hasDownload {
				fmt.Fprintf(&out, "| %s | %s | %s MB | %s MB |\n", row.Name, contender, threeDigits(memory/megabyte), threeDigits(download/megabyte))
			}
		}
	}
	if out.Len() == 0 {
		return ""
	}
	return "\n| Work | Library | Storage buffers at their peak | Its own files, uncompressed |\n|---|---|---|---|\n" + out.String()
}

// describe gives all that is known of a row, for the log.
func (r row) describe() string {
	var out strings.Builder
	for _, contender := range r.Contenders {
		c := r.Results[contender]
		fmt.Fprintf(&out, "  %s: %s", contender, r.timing(c))
		if c.Error != "" {
			fmt.Fprintf(&out, " FAILED: %s", c.Error)
		}
		for _, name := range slices.Sorted(maps.Keys(c.Details)) {
			fmt.Fprintf(&out, "; %s %v", name, c.Details[name])
		}
		out.WriteString("\n")
		if len(c.Kernels) > 0 {
			fmt.Fprintf(&out, "    %s\n", describeKernels(c.Kernels))
		}
	}
	return out.String()
}

// describeKernels gives the total time and the slowest few.
func describeKernels(kernels map[string]float64) string {
	const most = 8
	total := 0.0
	var slowest []string
	for _, label := range slices.SortedFunc(maps.Keys(kernels), func(a, b string) int { return cmp.Compare(kernels[b], kernels[a]) }) {
		total += kernels[label]
		if len(slowest) < most {
			slowest = append(slowest, label+" "+threeDigits(kernels[label]))
		}
	}
	return fmt.Sprintf("%s ms in kernels: %s", threeDigits(total), strings.Join(slowest, "; "))
}
