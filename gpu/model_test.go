package gpu_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/weft/gpu"
)

// The same cases run each time, unless -rapid.seed asks for others.
func init() { _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true") }

const mixSource = `
	@group(0) @binding(0) var<storage> x: array<u32>;
	@group(0) @binding(1) var<storage, read_write> y: array<u32>;
	@group(0) @binding(2) var<uniform> salt: u32;
	@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {
		y[id.x] = y[id.x] * 3u + x[(id.x + 1u) % arrayLength(&x)] + salt;
	}`

type modelled struct {
	buffer *gpu.Buffer
	bytes  []byte
}

func wordsOf(data []byte) []uint32 {
	words := make([]uint32, (len(data)+3)/4)
	_, _ = binary.Decode(append(slices.Clone(data), 0, 0, 0), binary.LittleEndian, words)
	return words
}

func TestRandomSequencesMatchACPUModel(t *testing.T) {
	r := open(t)
	mix := r.compile(mixSource)
	streams := []*gpu.Stream{r.CurrentStream(t.Context()), r.NewStream(), r.NewStream()}
	rapid.Check(t, func(t *rapid.T) {
		var live []*modelled
		ctx := t.Context()
		ok := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		upTo := func(n int) int { return rapid.IntRange(0, n).Draw(t, "n") }
		noise := func(n int) []byte {
			data, seed := make([]byte, n), upTo(255)
			for i := range data {
				data[i] = byte(seed + i*7 + i>>8)
			}
			return data
		}
		// Sizes on both sides of what fits the ring.
		size := func() int { return upTo(rapid.SampledFrom([]int{9, 300, 20000}).Draw(t, "scale")) }
		pick := func() *modelled {
			if len(live) == 0 {
				t.Skip("no buffer yet")
			}
			return live[upTo(len(live)-1)]
		}
		check := func(m *modelled, offset, n int) {
			got := make([]byte, n)
			if ok(gpu.ReadbackInto(ctx, m.buffer, offset, got)); !slices.Equal(got, m.bytes[offset:offset+n]) {
				t.Fatalf("got %v, want %v", got, m.bytes[offset:offset+n])
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"stream": func(*rapid.T) { ctx = gpu.WithStream(t.Context(), streams[upTo(2)]) },
			"flush":  func(*rapid.T) { r.Flush() },
			"upload": func(*rapid.T) {
				data := noise(size())
				b, err := gpu.Upload(ctx, r.Device, data)
				ok(err)
				live = append(live, &modelled{b, data})
			},
			"alloc": func(*rapid.T) {
				n := size()
				b, err := gpu.Alloc[byte](ctx, r.Device, n)
				ok(err)
				live = append(live, &modelled{b, make([]byte, n)})
			},
			"write": func(*rapid.T) {
				m := pick()
				offset := upTo(len(m.bytes))
				data := noise(len(m.bytes) - offset - upTo(len(m.bytes)-offset))
				ok(gpu.Write(ctx, m.buffer, offset, data))
				copy(m.bytes[offset:], data)
			},
			"copy": func(*rapid.T) {
				from, to := pick(), pick()
				most := min(len(from.bytes), len(to.bytes))
				n := most - upTo(most)
				fromOffset, toOffset := upTo(len(from.bytes)-n), upTo(len(to.bytes)-n)
				ok(r.CopyRange(ctx, from.buffer, fromOffset, to.buffer, toOffset, n))
				copy(to.bytes[toOffset:], from.bytes[fromOffset:fromOffset+n])
			},
			"clear": func(*rapid.T) {
				m := pick()
				ok(r.Clear(ctx, m.buffer))
				clear(m.bytes)
			},
			"dispatch": func(*rapid.T) {
				x, y, salt := pick(), pick(), uint32(upTo(99))
				threads := min(len(y.bytes)/4-upTo(len(y.bytes)/4), len(y.bytes)*len(x.bytes))
				ok(r.Dispatch(ctx, mix, gpu.Args{"x": x.buffer, "y": y.buffer, "salt": salt}, gpu.Threads(threads)))
				xs, ys := wordsOf(x.bytes), wordsOf(y.bytes)
				for i := range threads {
					binary.LittleEndian.PutUint32(y.bytes[4*i:], ys[i]*3+xs[(i+1)%len(xs)]+salt)
				}
			},
			"readback": func(*rapid.T) {
				m := pick()
				offset := upTo(len(m.bytes))
				check(m, offset, upTo(len(m.bytes)-offset))
			},
			"dispose": func(*rapid.T) {
				m := pick()
				ok(m.buffer.Close())
				live = slices.DeleteFunc(live, func(other *modelled) bool { return other == m })
			},
		})
		for _, m := range live {
			check(m, 0, len(m.bytes))
			ok(m.buffer.Close())
		}
		if stats := r.stats(); stats.LiveBytes != 0 {
			t.Fatalf("leaked: %+v", stats)
		}
	})
}

// layoutCase is a random type, a value of it, and the expression for each number in that value.
type layoutCase struct {
	t       *rapid.T
	structs []string
	reads   []string
}

// shape returns a type's name, and a function that makes a value whose numbers count up.
func (c *layoutCase) shape(depth int) (string, func(path string) any) {
	pick := func(low, high int) int { return rapid.IntRange(low, high).Draw(c.t, "n") }
	number := func(path string) any {
		c.reads = append(c.reads, "u32("+path+")")
		return len(c.reads)
	}
	list := func(n int, element func(string) any) func(string) any {
		return func(path string) any {
			items := make([]any, n)
			for i := range items {
				items[i] = element(fmt.Sprintf("%s[%d]", path, i))
			}
			return items
		}
	}
	scalar, n := []string{"f32", "i32", "u32"}[pick(0, 2)], pick(2, 4)
	kind := 4
	if depth > 0 {
		kind = pick(0, 5-min(depth, 3))
	}
	switch kind {
	case 0:
		return scalar, number
	case 1:
		return fmt.Sprintf("vec%d<%s>", n, scalar), list(n, number)
	case 2:
		rows := pick(2, 4)
		return fmt.Sprintf("mat%dx%df", n, rows), list(n, list(rows, number))
	case 3:
		name, element := c.shape(depth + 1)
		return fmt.Sprintf("array<%s, %d>", name, n-1), list(n-1, element)
	}
	text, members := "", make([]func(string) any, pick(1, 4))
	for i := range members {
		var name string
		if name, members[i] = c.shape(depth + 1); name == scalar && pick(0, 1) == 0 {
			text += fmt.Sprintf("@size(%d) ", 4*pick(1, 9))
		}
		if name == scalar || strings.HasPrefix(name, "vec") {
			text += []string{"", "", "@align(16) "}[pick(0, 2)]
		}
		text += fmt.Sprintf("m%d: %s, ", i, name)
	}
	name := fmt.Sprint("S", len(c.structs))
	c.structs = append(c.structs, "struct "+name+" { "+text+"}")
	return name, func(path string) any {
		fields := map[string]any{}
		for i, member := range members {
			fields[fmt.Sprint("m", i)] = member(fmt.Sprintf("%s.m%d", path, i))
		}
		return fields
	}
}

func TestLayoutsMatchTheGPU(t *testing.T) {
	r := open(t)
	rapid.Check(t, func(t *rapid.T) {
		c := &layoutCase{t: t}
		name, build := c.shape(0)
		value := []any{build("data[0]"), build("data[1]")}
		source := strings.Join(c.structs, "\n") + "\n@group(0) @binding(0) var<storage> data: array<" + name + ">;\n" +
			"@group(0) @binding(1) var<storage, read_write> out: array<u32>;\n@compute @workgroup_size(1) fn main() {\n"
		want := make([]uint32, len(c.reads))
		for i, read := range c.reads {
			source += fmt.Sprintf("out[%d] = %s;\n", i, read)
			want[i] = uint32(i + 1)
		}
		k, err := r.Compile(t.Context(), source+"}")
		r.ok(err)
		out := alloc[uint32](r, len(want))
		r.run(k, gpu.Args{"data": value, "out": out}, gpu.Threads(1))
		if got := read[uint32](r, out); !slices.Equal(got, want) {
			t.Fatalf("the GPU read %v from\n%s", got, source)
		}
	})
}
