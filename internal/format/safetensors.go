package format

import (
	"cmp"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/order"
)

const metadataKey = "__metadata__"

// ReadSafetensors reads a safetensors file. It lists the arrays in the order of their data.
func ReadSafetensors(file driver.Memory) (arrays []Array, err error) {
	defer catch(&err)
	size := littleEndian(headerPart(file, 0, 8))
	entries, data := parseHeader(headerPart(file, 8, size)), file.Slice(8+size, file.Len())
	type part struct {
		Array
		start, end int
	}
	var parts []part
	seen := map[string]bool{}
	for _, entry := range entries.items {
		if entry.key == metadataKey {
			continue
		}
		encoding := encodingNamed(entry.member("dtype").text, func(e *Encoding) string { return e.safetensors })
		a := Array{Name: entry.key, Encoding: encoding, Shape: entry.member("shape").counts()}
		offsets := entry.member("data_offsets").counts()
		if len(offsets) != 2 || seen[a.Name] {
			fail("the header names '%s' twice, or does not give it two offsets", a.Name)
		}
		a.checkLength("'"+a.Name+"'", min(offsets[1], data.Len())-offsets[0])
		parts, seen[a.Name] = append(parts, part{a, offsets[0], offsets[1]}), true
	}
	// Arrays that overlapped could make a small file take any amount of memory.
	order.Sort(parts, func(a, b part) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	end := 0
	for _, p := range parts {
		if p.start != end || p.end > data.Len() {
			fail("the header is wrong: '%s' does not start where the tensor before it ends, or ends past the file", p.Name)
		}
		p.Data, end = data.Slice(p.start, p.end), p.end
		arrays = append(arrays, p.Array)
	}
	return arrays, nil
}

// SafetensorsHeader is what comes before the arrays' data, one after another, in a safetensors file.
func SafetensorsHeader(arrays []Array) ([]byte, error) {
	entries, start := make([]string, len(arrays)), 0
	for i, a := range arrays {
		if a.Name == metadataKey {
			return nil, errors.New("the format reserves the name " + metadataKey)
		}
		end := start + int(a.bytes())
		entries[i] = quote(a.Name) + `:{"dtype":"` + a.Encoding.safetensors + `","shape":` + list(a.Shape...) + `,"data_offsets":` + list(start, end) + "}"
		start = end
	}
	text := padded("{"+strings.Join(entries, ",")+"}", 0, 8)
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}

func list(numbers ...int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// quote writes a JSON string.
func quote(text string) string {
	const hex = "0123456789abcdef"
	out := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			out = append(out, c)
		}
	}
	return string(append(out, '"'))
}
