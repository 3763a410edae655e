//go:build !js

package main

import (
	"fmt"
	"strconv"
	"strings"
)

// results is what bench/page/main.js reports.
type results struct {
	Adapter, Browser string
	Contenders       []string
	Rows             []row
	Notes            []string
}

type row struct {
	Name string
	// Work is the row's amount of work in Unit × milliseconds, if it has a rate.
	Work    float64
	Unit    string
	Results map[string]measurement
}

type measurement struct {
	Ms    float64
	Error string
}

func threeDigits(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (r row) cell(contender string) string {
	switch m, ran := r.Results[contender]; {
	case !ran:
		return ""
	case m.Error != "":
		return "failed"
	case r.Unit != "":
		return fmt.Sprintf("%s ms, %s %s", threeDigits(m.Ms), threeDigits(r.Work/m.Ms), r.Unit)
	default:
		return threeDigits(m.Ms) + " ms"
	}
}

func (r results) table() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s; %s.\n\n| Work | %s |\n|---%s|\n", r.Adapter, r.Browser,
		strings.Join(r.Contenders, " | "), strings.Repeat("|---", len(r.Contenders)))
	for _, row := range r.Rows {
		out.WriteString("| " + row.Name)
		for _, contender := range r.Contenders {
			out.WriteString(" | " + row.cell(contender))
		}
		out.WriteString(" |\n")
	}
	for _, note := range r.Notes {
		out.WriteString("\n- " + note)
	}
	return out.String() + "\n"
}
