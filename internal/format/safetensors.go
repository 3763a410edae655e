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

// readSafetensors reads a safetensors file, or if it is no shard itself, an index of shards. It checks
// the whole header before it passes on any data, and expects the tensors that an index has listed.
func (r *Reader) readSafetensors(listed []string) {
	const lengthBytes = 8
	r.want(lengthBytes, func(piece driver.Memory) {
		start := textOf(piece)
		switch length := littleEndian(start); {
		case len(start) == lengthBytes && length >= 0 && length <= maxHeaderBytes:
			r.readHeader(length, func(header string) { r.readTensors(parseHeader(header), listed) })
		case listed == nil && startsAsText(start, "{"):
			r.readIndex(start)
		case len(start) < lengthBytes:
			r.failOnStart(start, "the file is cut off before its header")
		default:
			r.failOnStart(start, "this is no safetensors file: its header would need "+strconv.FormatUint(uint64(length), 10)+
				" bytes, and may have "+strconv.Itoa(maxHeaderBytes))
		}
	})
}

func (r *Reader) readTensors(header *literal, listed []string) {
	type placed struct {
		*Array
		start int
	}
	var tensors []placed
	for i := range header.items {
		entry := &header.items[i]
		if entry.key == metadataKey {
			for _, item := range entry.items {
				r.Metadata = append(r.Metadata, item.key, item.text)
			}
			continue
		}
		a := newArray(entry.key, entry.member("dtype").text, func(e *Encoding) string { return e.safetensors }, entry.member("shape").counts())
		offsets := entry.member("data_offsets").counts()
		if len(offsets) != 2 {
			Fail("the header does not give '%s' two offsets", Brief(a.Name))
		}
		r.claim(a.Name)
		end := min(offsets[1], maxFileBytes-1)
		if r.size != Unknown {
			end = min(end, r.size-r.at)
		}
		if end != offsets[1] || end-offsets[0] != a.Bytes() {
			a.failLength(end - offsets[0])
		}
		tensors = append(tensors, placed{a, offsets[0]})
	}
	for _, name := range listed {
		if !r.names[name] {
			Fail("the index says that '%s' is in this shard, and it is not", Brief(name))
		}
	}

	// Arrays that overlapped could make a small file take any amount of memory.
	order.Sort(tensors, func(a, b placed) int { return cmp.Or(a.start-b.start, a.Bytes()-b.Bytes()) })
	arrays, end := make([]*Array, len(tensors)), 0
	for i, t := range tensors {
		if t.start != end {
			Fail("the header is wrong: '%s' does not start where the tensor before it ends", Brief(t.Name))
		}
		arrays[i], end = t.Array, end+t.Bytes()
	}
	r.promised, r.inLaterShards = r.at+end, r.inLaterShards-end
	r.readArrays(arrays, func() {})
}

// SafetensorsHeader is what comes before the arrays' data in a safetensors file. It sorts the arrays into
// the order of that data: the widest numbers come first, so that each array starts at a multiple of its
// numbers' size. metadata has each key, and then its value.
func SafetensorsHeader(arrays []*Array, metadata []string) ([]byte, error) {
	order.Sort(arrays, func(a, b *Array) int {
		return cmp.Or(b.Encoding.Bytes-a.Encoding.Bytes, strings.Compare(a.Name, b.Name))
	})
	var entries, notes []string
	for ; len(metadata) > 0; metadata = metadata[2:] {
		notes = append(notes, quote(metadata[0])+":"+quote(metadata[1]))
	}
	if notes != nil {
		entries = append(entries, quote(metadataKey)+":{"+strings.Join(notes, ",")+"}")
	}
	start := 0
	for _, a := range arrays {
		if a.Name == metadataKey {
			return nil, errors.New("the format reserves the name " + metadataKey)
		}
		end := start + a.Bytes()
		entries = append(entries,
			quote(a.Name)+`:{"dtype":"`+a.Encoding.safetensors+`","shape":`+list(a.Shape...)+`,"data_offsets":`+list(start, end)+"}")
		start = end
	}
	text := padded("{"+strings.Join(entries, ",")+"}", 0, 8)
	if len(text) > maxHeaderBytes {
		return nil, errors.New("the names and the metadata take more than the 16 MiB that a header may have")
	}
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
