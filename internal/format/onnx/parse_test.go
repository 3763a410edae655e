package onnx_test

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
)

func parse(file []byte) (*onnx.Model, error) { return onnx.Parse(bytes.NewReader(file), len(file)) }

func mustParse(t *testing.T, file []byte) *onnx.Model {
	t.Helper()
	m, err := parse(file)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func function(name string, nodes ...string) Fields {
	fields := slices.Concat(Text(1, name), Text(10, "local"), Text(4, "a"), Text(5, "b"))
	for _, node := range nodes {
		fields = append(fields, Message(7, NodeFields(node))...)
	}
	return Message(25, fields)
}

func sparse(shape []int, indices Fields) Fields {
	return Message(15, Message(1, Tensor("s", onnx.Uint8, []int{2}, Raw([]uint8{7, 9}))), Message(2, indices), Varints(3, shape...))
}

// sample has its nodes out of order, by way of a branch too.
func sample() []byte {
	return append(Model(
		Node("If flag -> chosen", GraphAttribute("then_branch", Node("Add sum w -> inner"), Outputs("inner")), GraphAttribute("else_branch", Outputs("x"))),
		Node("ai.onnx.Clip x _ w -> sum", IntsAttribute("list", -1, 2), Message(5, Text(1, "old"), Float(2, 0.5))),
		Node("Constant -> w", Message(5, Text(1, "value"), Message(5, Tensor("", onnx.Float32, nil, Float(4, 2))))),
		sparse([]int{2, 2}, Tensor("", onnx.Int64, []int{2}, Varints(7, 1, 2))),
		Input(onnx.Float32, "x batch 3 -1"), Input(onnx.Bool, "flag"), Outputs("chosen"),
	), function("Twice", "Neg c -> b", "Neg a -> c")...)
}

func TestAModelIsReadAndPutInOrder(t *testing.T) {
	m := mustParse(t, sample())
	g := m.Graph
	same(t, m.Opsets, map[string]int{"": 21, "com.microsoft": 1})
	same(t, g.Nodes[0], &onnx.Node{Operator: "Clip", Inputs: []string{"x", "", "w"}, Outputs: []string{"sum"}, Attributes: []*onnx.Attribute{
		{Name: "list", Kind: onnx.IntsAttribute, Ints: []int64{-1, 2}}, {Name: "old", Kind: onnx.FloatAttribute, Float: 0.5},
	}})
	same(t, len(g.Nodes), 2)
	same(t, g.Nodes[1].Attribute("then_branch").Graph.Captured, []string{"sum", "w"})
	same(t, g.Inputs, []onnx.Value{
		{Name: "x", Type: onnx.Float32, Shape: []onnx.Dimension{{onnx.AnySize, "batch"}, {3, ""}, {onnx.AnySize, ""}}},
		{Name: "flag", Type: onnx.Bool, Shape: []onnx.Dimension{}},
	})
	same(t, g.Outputs, []onnx.Value{{Name: "chosen"}})
	same(t, g.Initializers, []*onnx.Tensor{
		{Name: "w", Type: onnx.Float32, Shape: []int{}, Data: Bytes([]float32{2}), OfConstant: true},
		{Name: "s", Type: onnx.Uint8, Shape: []int{2, 2}, Data: []byte{0, 7, 9, 0}},
	})
	same(t, m.Tensors, g.Initializers)
	same(t, m.Functions[0].Nodes[0].Outputs, []string{"c"})
}

func TestEveryFieldGivesTheSameData(t *testing.T) {
	for name, row := range map[string]struct {
		t    onnx.Type
		data Fields
		want any
	}{
		"packed floats":   {onnx.Float32, Message(4, Bytes([]float32{1, -2})), []float32{1, -2}},
		"single floats":   {onnx.Float32, slices.Concat(Float(4, 1), Float(4, -2)), []float32{1, -2}},
		"doubles":         {onnx.Float64, Message(10, Bytes([]float64{1, -2})), []float64{1, -2}},
		"int8":            {onnx.Int8, Varints(5, 1, -2), []int8{1, -2}},
		"halves":          {onnx.Float16, Varints(5, 0x3c00, 0xc000), []uint16{0x3c00, 0xc000}},
		"int64 in pieces": {onnx.Int64, slices.Concat(Varints(7, 1<<40), Int(7, -2)), []int64{1 << 40, -2}},
		"uint32":          {onnx.Uint32, Varints(11, 1, 1<<32-1), []uint32{1, 1<<32 - 1}},
		"int4":            {onnx.Int4, Varints(5, 0xe1), []uint8{0xe1}},
		"raw and empty":   {onnx.Int16, slices.Concat(Varints(5), Raw([]int16{1, -2})), []int16{1, -2}},
	} {
		t.Run(name, func(t *testing.T) {
			// The data comes before the type that says how to read it.
			file := slices.Concat(row.data, Tensor("t", row.t, []int{2}))
			got, err := onnx.ParseTensor(bytes.NewReader(file), len(file))
			if err != nil {
				t.Fatal(err)
			}
			same(t, got.Data, Bytes(row.want))
		})
	}
}

type counted struct {
	io.ReaderAt
	bytes int
}

func (c *counted) ReadAt(into []byte, at int64) (int, error) {
	c.bytes += len(into)
	return c.ReaderAt.ReadAt(into, at)
}

func TestLargeDataStaysInTheFile(t *testing.T) {
	const count = 1 << 20
	floats, integers := make([]float32, count), make([]int, count)
	floats[count-1], integers[0] = 3, -300
	file := Model(
		Initializer("raw", onnx.Float32, []int{count}, Raw(floats)), Initializer("typed", onnx.Float32, []int{count}, Message(4, Bytes(floats))),
		Initializer("varints", onnx.Int16, []int{count}, Varints(5, integers...)), Initializer("apart", onnx.Int4, []int{5}, External("../w", 8)),
	)
	reader := &counted{ReaderAt: bytes.NewReader(file)}
	m, err := onnx.Parse(reader, len(file))
	if err != nil || reader.bytes > 100<<10 {
		t.Fatalf("read %d bytes: %v", reader.bytes, err)
	}
	stored := func(i int) []byte { return file[m.Tensors[i].Stored.Start:m.Tensors[i].Stored.End] }
	if !bytes.Equal(stored(0), Bytes(floats)) || !bytes.Equal(stored(1), Bytes(floats)) {
		t.Error("the floats are not where they are said to be")
	}
	decoded, used := m.Tensors[2].DecodeVarints(nil, stored(2)[:12])
	same(t, []any{decoded, used, m.Tensors[2].Stored.Varints}, []any{Bytes([]int16{-300, 0, 0}), 12, true})
	same(t, m.Tensors[3].Stored, &onnx.Stored{File: "../w", Start: 8, End: 11})
}

func nested(depth int) Fields {
	if depth == 1 {
		return nil
	}
	return Node("If -> y", GraphAttribute("then_branch", nested(depth-1)))
}

func TestBadFilesAreRefusedByTheirCause(t *testing.T) {
	x := Input(onnx.Float32, "x")
	for want, file := range map[string][]byte{
		"is empty":                     nil,
		"Git LFS pointer":              []byte("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"),
		"HTML":                         []byte("\n<!doctype html><title>404</title>"),
		"JSON":                         []byte(`{"error": "not found"}`),
		"text, which starts":           []byte("Entry not found"),
		"zip archive":                  []byte("PK\x03\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"),
		".ort format":                  []byte("\x14\x00\x00\x00ORTM\x00\x00"),
		"has no graph":                 Int(1, 8),
		"which opset":                  Message(7),
		"is too long":                  append([]byte{8}, bytes.Repeat([]byte{0xff}, 11)...),
		"not of the right kind":        Model(Int(1, 3)),
		"what holds it has 1 left":     Model([]byte{0x0a, 0xff, 0xff, 0xff, 0xff, 0x7f, 0}),
		"needs 4000000000 bytes":       Model(Initializer("w", onnx.Float32, []int{1e9}, Raw([]float32{1}))),
		"needs 8000000000 bytes":       Model(Initializer("w", onnx.Int64, []int{1e9}, Varints(7, 1))),
		"needs 4 bytes, and has 0":     Model(Initializer("w", onnx.Float32, nil)),
		"axis of size -1":              Model(Initializer("w", onnx.Float32, []int{-1})),
		"65 axes":                      Model(Initializer("w", onnx.Float32, make([]int, 65))),
		`has the offset "-1"`:          Model(Initializer("w", onnx.Float32, nil, External("w", -1))),
		"has no location":              Model(Initializer("w", onnx.Float32, nil, External("", 0))),
		"outside its shape":            Model(sparse([]int{2, 2}, Tensor("", onnx.Int64, []int{2, 2}, Varints(7, 0, 0, 0, 2)))),
		"an int64 index for each":      Model(sparse([]int{2, 2}, Tensor("", onnx.Int64, []int{1}, Varints(7, 0)))),
		"more than 64 MiB":             Model(sparse([]int{1 << 40, 1 << 40}, Tensor("", onnx.Int64, []int{2}, Varints(7, 0, 1)))),
		"64 MiB in memory":             Model(bytes.Repeat(Message(1), 1<<20)),
		"nest more than 32":            Model(nested(33)),
		"cycle: the Add node":          Model(x, Node("Add x b -> a"), Node("Neg a -> b")),
		"cycle: the If node":           Model(x, Node("If x -> a", GraphAttribute("then_branch", Outputs("a")))),
		"function 'F' calls itself":    slices.Concat(Model(), function("F", "local.G a -> b"), function("G", "local.F a -> b")),
		"defines 'x' twice":            Model(x, Node("Neg x -> x")),
		"uses 'z', which is no input":  Model(x, Node("Neg z -> y")),
		"the function 'F' uses 'c'":    slices.Concat(Model(), function("F", "Neg c -> b")),
		"attribute 'body' has no valu": Model(Node("Loop -> y", Message(5, Text(1, "body"), Int(20, int(onnx.GraphAttribute))))),
	} {
		if _, err := parse(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	mustParse(t, Model(nested(32)))
}

func TestAFileThatIsCutOffSaysSo(t *testing.T) {
	file := Model(Input(onnx.Float32, "x"), Node("Neg x -> y"), Outputs("y"))
	// What follows the first opset may be missing from a whole file too.
	for end := 1; end < bytes.LastIndex(file, Int(2, 21))+2; end++ {
		if _, err := parse(file[:end]); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("with %d bytes: %v", end, err)
		}
	}
}

func TestALongChainInReverse(t *testing.T) {
	const length = 50_000
	parts := []Fields{Input(onnx.Float32, "0")}
	for i := length; i > 0; i-- {
		parts = append(parts, Node(fmt.Sprintf("Neg %d -> %d", i-1, i)))
	}
	for i, n := range mustParse(t, Model(parts...)).Graph.Nodes {
		if n.Inputs[0] != fmt.Sprint(i) {
			t.Fatalf("node %d reads %s", i, n.Inputs[0])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample())
	f.Add(Model(Initializer("a", onnx.Int16, []int{2000}, Varints(5, make([]int, 2000)...)), Initializer("b", onnx.Int4, []int{5}, External("w", 8))))
	f.Fuzz(func(t *testing.T, file []byte) {
		m, err := parse(file)
		if err != nil {
			return
		}
		for _, tensor := range m.Tensors {
			s := tensor.Stored
			switch {
			case tensor.Type.Bits() == 0:
			case s == nil && len(tensor.Data) != tensor.Bytes():
				t.Errorf("%+v has the wrong amount of data", tensor)
			case s != nil && (s.Start < 0 || s.File == "" && s.End > len(file) || !s.Varints && s.End-s.Start != tensor.Bytes()):
				t.Errorf("%+v is at %+v", tensor, s)
			}
		}
	})
}
