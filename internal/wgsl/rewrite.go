package wgsl

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"example.com/weft/internal/order"
)

// Variant says how [Rewrite] should change a module. The zero value changes nothing.
type Variant struct {
	// Grid puts a new entry point in front of the old one. It reads a uniform at @group(0)
	// @binding(GridIndex), of three vec3u: the first workgroup of this dispatch, the workgroup count
	// of the whole grid, and its thread count. Unless the entry point is cooperative, threads past
	// that count do not run.
	Grid      bool
	GridIndex int
	// Counted goes with Grid, for a grid along x whose workgroups are folded into rows, and those into
	// layers. The uniform's first vec3u is then the length of a row, the rows of a layer, and all rows.
	Counted bool
	// Excess is what to take off arrayLength, by binding. A binding cannot be empty or end inside a
	// word, so it is sometimes longer than the data.
	Excess map[string]int
}

// Program is what a compiler needs to build a pipeline.
type Program struct {
	Source    string
	Entry     string
	Constants map[string]float64
}

type edit struct {
	extent
	text string
}

type rewriter struct {
	*Entry
	edits    []edit
	appendix strings.Builder
}

// Rewrite returns the entry point's module with the changes that v asks for. Every line keeps its
// number. It is no method, because the methods of Entry are public.
func Rewrite(e *Entry, v Variant) (p Program, err error) {
	defer catch(&err)
	w := rewriter{Entry: e}
	p = Program{Entry: e.Name, Constants: map[string]float64{}}
	for d, given := range e.given {
		p.Constants[e.keys[d]] = given.toFloat()
	}
	for name, excess := range v.Excess {
		w.shortenLength(name, excess)
	}
	if v.Grid {
		p.Entry = w.wrapEntry(v)
	}
	p.Source = w.apply()
	return p, nil
}

func (w *rewriter) text(x extent) string { return w.module.source[x.start:x.end] }

// blank replaces text by spaces, so that what follows keeps its line and column.
func (w *rewriter) blank(x extent) { w.replace(x, "") }

// replace is blank with text in place of the first spaces.
func (w *rewriter) replace(x extent, text string) {
	spaces := strings.Map(func(r rune) rune {
		if isLineBreak(r) {
			return r
		}
		return ' '
	}, w.text(x))
	w.edits = append(w.edits, edit{x, text + strings.TrimPrefix(spaces, strings.Repeat(" ", len(text)))})
}

func (w *rewriter) apply() string {
	order.Sort(w.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	at := 0
	for _, e := range w.edits {
		if e.start >= at {
			out.WriteString(w.text(extent{at, e.start}))
			out.WriteString(e.text)
			at = e.end
		}
	}
	return out.String() + w.module.source[at:] + w.appendix.String()
}

func (w *rewriter) shortenLength(name string, excess int) {
	if len(w.usage.lengths[nil]) > 0 {
		failArgument("'%s' is empty or ends inside a word, so its arrayLength would be wrong through a pointer: "+
			"write arrayLength(&%s)", name, name)
	}
	for _, call := range w.usage.lengths[w.module.decls[name]] {
		// A function's short name takes the call's place, so that the rest of the line keeps its columns.
		function := fmt.Sprintf("%sn%d", w.prefix(), len(w.edits))
		fmt.Fprintf(&w.appendix, "\nfn %s() -> u32 { return %s - %du; }", function, w.text(call), excess)
		w.replace(call, function+"()")
	}
}

const gridEntry = `
struct $Grid { first: uvec3, groups: uvec3, threads: uvec3 }
@group(0) @binding(%d) var<uniform> $grid: $Grid;
@compute %s
fn $main(@builtin(workgroup_id) $part: uvec3, @builtin(local_invocation_id) $local: uvec3%s) {
  let $size = uvec3(%d, %d, %d);
  %s
  let $id = $group * $size + $local;
  let $extent = $grid.groups * $size;
  %s
  %s(%s);
}
`

const (
	gridGroup = "let $group = $grid.first + $part;"
	gridGuard = "if ($id.x >= $grid.threads.x || $id.y >= $grid.threads.y || $id.z >= $grid.threads.z) { return; }"
)

// These compare with what is left, because a count may be so large that a sum would overflow.
const (
	countedGroup = `let $row = $part.y + $grid.first.y * $part.z;
  if ($row >= $grid.first.z || $part.x >= $grid.groups.x - $row * $grid.first.x) { return; }
  let $group = uvec3($row * $grid.first.x + $part.x, 0u, 0u);`
	countedGuard = "if ($local.x >= $grid.threads.x - $group.x * $size.x || $id.y >= $grid.threads.y || $id.z >= $grid.threads.z) { return; }"
)

var gridBuiltins = map[string]string{
	"global_invocation_id":    "$id",
	"workgroup_id":            "$group",
	"num_workgroups":          "$grid.groups",
	"local_invocation_id":     "$local",
	"global_invocation_index": "$id.x + $extent.x * ($id.y + $extent.y * $id.z)",
	"workgroup_index":         "$group.x + $grid.groups.x * ($group.y + $grid.groups.y * $group.z)",
}

// prefix returns a start for new names that the source does not hold.
func (w *rewriter) prefix() string {
	prefix := "weft_"
	for n := 0; strings.Contains(w.module.source, prefix); n++ {
		prefix = "weft" + strconv.FormatUint(mix(uint64(len(w.module.source)), n), 36) + "_"
	}
	return prefix
}

// wrapEntry makes the entry point a plain function, and returns the name of a new one that calls it.
func (w *rewriter) wrapEntry(v Variant) string {
	prefix, vector := w.prefix(), "vec3<u32>"
	if w.module.decls["vec3"] != nil || w.module.decls["u32"] != nil {
		vector = "vec3u"
	}
	spell := func(code string) string {
		return strings.ReplaceAll(strings.ReplaceAll(code, "uvec3", vector), "$", prefix)
	}

	var stage []string
	for _, a := range w.function.attributes {
		if a.name != "diagnostic" {
			w.blank(a.extent)
			if a.name != "compute" {
				stage = append(stage, w.text(a.extent))
			}
		}
	}
	for _, parameter := range w.function.fields {
		for _, a := range parameter.attributes {
			w.blank(a.extent)
		}
	}
	var passedOn strings.Builder
	argument := func(f field) string {
		builtin := findAttribute(f.attributes, "builtin")
		if builtin == nil {
			failAt(w.module.source, f.name.start(), BadSource, "'%s' needs a @builtin attribute", f.name.text)
		}
		name := templateWord(builtin.args, 0)
		if computed, ok := gridBuiltins[name]; ok {
			return spell(computed)
		}
		fmt.Fprintf(&passedOn, ", @builtin(%s) %s%s: %s", name, prefix, name, f.typ.token.text)
		return prefix + name
	}
	var arguments []string
	for _, parameter := range w.function.fields {
		d := w.module.decls[w.module.followAliases(parameter.typ).token.text]
		if d == nil || d.keyword != "struct" {
			arguments = append(arguments, argument(parameter))
			continue
		}
		var members []string
		for _, member := range d.fields {
			members = append(members, argument(member))
		}
		arguments = append(arguments, d.name.text+"("+strings.Join(members, ", ")+")")
	}
	group, guard := gridGroup, gridGuard
	if v.Counted {
		group, guard = countedGroup, countedGuard
	}
	if w.Cooperative {
		guard = ""
	}
	size := w.WorkgroupSize
	fmt.Fprintf(&w.appendix, spell(gridEntry), v.GridIndex, strings.Join(stage, " "), passedOn.String(),
		size[0], size[1], size[2], spell(group), spell(guard), w.Name, strings.Join(arguments, ", "))
	return prefix + "main"
}
