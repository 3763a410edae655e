package format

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
	text string
	at   int
}

func parseHeader(text string) *literal {
	r := headerReader{text: text}
	if r.peek() != '{' {
		r.fail()
	}
	whole := r.value(0)
	if r.peek() != 0 {
		r.fail()
	}
	return &whole
}

func (r *headerReader) fail() { Fail("the file's header is damaged at byte %d", r.at) }

// peek returns the next byte that is not blank, or 0 at the end.
func (r *headerReader) peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if r.text[r.at] > ' ' {
			return r.text[r.at]
		}
	}
	return 0
}

func (r *headerReader) value(depth int) literal {
	switch opener := r.peek(); opener {
	case '"', '\'':
		return literal{text: r.quoted(opener)}
	case '{':
		return literal{items: r.items('}', depth)}
	case '[':
		return literal{items: r.items(']', depth), isList: true}
	case '(':
		return literal{items: r.items(')', depth), isList: true}
	}
	start := r.at
	for r.at < len(r.text) && r.text[r.at] > ' ' && strings.IndexByte(",:{}[]()", r.text[r.at]) < 0 {
		r.at++
	}
	if r.at == start {
		r.fail()
	}
	return literal{text: r.text[start:r.at]}
}

// items reads an object or a list, from its opening bracket on.
func (r *headerReader) items(closer byte, depth int) (items []literal) {
	if depth > maxNesting {
		r.fail()
	}
	r.at++
	for r.peek() != closer {
		item := r.value(depth + 1)
		if closer == '}' {
			r.skip(':')
			key := item.text
			item = r.value(depth + 1)
			item.key = key
		}
		items = append(items, item)
		if r.peek() != closer {
			r.skip(',')
		}
	}
	r.at++
	return items
}

func (r *headerReader) skip(expected byte) {
	if r.peek() != expected {
		r.fail()
	}
	r.at++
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
			c = unescaped(r.text[r.at])
		}
		out = append(out, c)
	}
	r.fail()
	return ""
}

// unescaped returns what a byte means after a backslash.
func unescaped(c byte) byte {
	switch c {
	case 'b':
		return '\b'
	case 'f':
		return '\f'
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	}
	return c
}

// find returns an empty literal if there is no such member.
func (v *literal) find(key string) *literal {
	for i := range v.items {
		if v.items[i].key == key {
			return &v.items[i]
		}
	}
	return &literal{}
}

func (v *literal) member(key string) *literal {
	found := v.find(key)
	if found.key != key {
		Fail("the file's header lacks %s", key)
	}
	return found
}

func (v *literal) counts() []int {
	counts := make([]int, len(v.items))
	valid := v.isList && len(counts) <= maxAxes
	for i, item := range v.items {
		// Python 2 wrote an L after a long.
		count, err := strconv.Atoi(strings.TrimSuffix(item.text, "L"))
		counts[i], valid = count, valid && err == nil && count >= 0
	}
	if !valid {
		Fail("the file's header has something other than whole numbers for %s", v.key)
	}
	return counts
}
