package graph

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

// literal is a value in a file's header, which is JSON for safetensors and Python for .npy. One small
// reader serves both: encoding/json would add a quarter to weft.wasm.
type literal struct {
	// key is its name in the object that holds it.
	key string
	// text is a string's contents, or a number or word as written.
	text   string
	items  []literal
	isList bool
}

type headerReader struct {
	graph *Graph
	text  string
	at    int
}

func (g *Graph) parseHeader(text string) *literal {
	r := headerReader{graph: g, text: text}
	if r.peek() != '{' {
		r.fail()
	}
	whole := r.value(0)
	if r.peek() != 0 {
		r.fail()
	}
	return &whole
}

func (r *headerReader) fail() { r.graph.Refuse("the file's header is damaged at byte %d", r.at) }

// peek returns the next byte that is not blank, or 0 at the end.
func (r *headerReader) peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if r.text[r.at] > ' ' {
			return r.text[r.at]
		}
	}
	return 0
}

func (r *headerReader) value(depth int) (v literal) {
	opener := r.peek()
	start, kind := r.at, strings.IndexByte("{[(", opener)
	switch {
	case opener == '"' || opener == '\'':
		return literal{text: r.quoted(opener)}
	case kind < 0 || depth > 8:
		for r.at < len(r.text) && r.text[r.at] > ' ' && strings.IndexByte(",:{}[]()", r.text[r.at]) < 0 {
			r.at++
		}
		if r.at == start {
			r.fail()
		}
		return literal{text: r.text[start:r.at]}
	}
	v.isList = kind > 0
	for r.at++; r.peek() != "}])"[kind]; {
		item := r.value(depth + 1)
		if !v.isList {
			if r.peek() != ':' {
				r.fail()
			}
			r.at++
			key := item.text
			item = r.value(depth + 1)
			item.key = key
		}
		if v.items = append(v.items, item); r.peek() == ',' {
			r.at++
		} else if r.peek() != "}])"[kind] {
			r.fail()
		}
	}
	r.at++
	return v
}

func (r *headerReader) quoted(quote byte) string {
	var out []byte
	// Escapes are gathered, because one character may take two.
	var units []uint16
	for r.at++; r.at+1 < len(r.text); r.at++ {
		c := r.text[r.at]
		if c == '\\' && r.text[r.at+1] == 'u' {
			unit, err := strconv.ParseUint(r.text[r.at+2:min(r.at+6, len(r.text))], 16, 16)
			if err != nil {
				r.fail()
			}
			units, r.at = append(units, uint16(unit)), r.at+5
			continue
		}
		if units != nil {
			out, units = append(out, string(utf16.Decode(units))...), nil
		}
		if c == quote {
			r.at++
			return string(out)
		}
		if c == '\\' {
			r.at++
			if c = r.text[r.at]; strings.IndexByte("bfnrt", c) >= 0 {
				c = "\b\f\n\r\t"[strings.IndexByte("bfnrt", c)]
			}
		}
		out = append(out, c)
	}
	r.fail()
	return ""
}

func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			out = append(out, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		} else {
			out = append(out, c)
		}
	}
	return append(out, '"')
}

func (v *literal) member(g *Graph, key string) *literal {
	for i := range v.items {
		if v.items[i].key == key {
			return &v.items[i]
		}
	}
	g.Refuse("the file's header lacks %s", key)
	return nil
}

func (v *literal) counts(g *Graph) []int {
	counts := make([]int, len(v.items))
	valid := v.isList && len(counts) <= 64
	for i, item := range v.items {
		// Python 2 wrote an L after a long.
		count, err := strconv.Atoi(strings.TrimSuffix(item.text, "L"))
		counts[i], valid = count, valid && err == nil && count >= 0
	}
	if !valid {
		g.Refuse("the file's header has something other than whole numbers for %s", v.key)
	}
	return counts
}
