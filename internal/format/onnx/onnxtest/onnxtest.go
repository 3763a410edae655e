// Package onnxtest writes ONNX files for tests. The numbers are those of the fields of onnx.proto.
package onnxtest

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/format/onnx"
)

// Fields are some fields of a message.
type Fields = []byte

func key(number, form int) Fields { return binary.AppendUvarint(nil, uint64(number<<3|form)) }

// Int is a field that holds an integer.
func Int(number, value int) Fields { return binary.AppendUvarint(key(number, 0), uint64(value)) }

// Float is a field that holds a float.
func Float(number int, value float32) Fields {
	return binary.LittleEndian.AppendUint32(key(number, 5), math.Float32bits(value))
}

// Message is a field that holds other fields, or bytes.
func Message(number int, parts ...Fields) Fields {
	body := slices.Concat(parts...)
	return append(binary.AppendUvarint(key(number, 2), uint64(len(body))), body...)
}

// Text is a field for each of some strings.
func Text(number int, texts ...string) (fields Fields) {
	for _, text := range texts {
		fields = append(fields, Message(number, []byte(text))...)
	}
	return fields
}

// Varints is a field that holds packed integers.
func Varints(number int, values ...int) Fields {
	var body []byte
	for _, value := range values {
		body = binary.AppendUvarint(body, uint64(value))
	}
	return Message(number, body)
}

// Model is a file of opset 21, with the fields of its graph.
func Model(graph ...Fields) []byte {
	return slices.Concat(Int(1, 10), Message(7, graph...), Message(8, Int(2, 21)), Message(8, Text(1, "com.microsoft"), Int(2, 1)))
}

// Node is a graph's node, from text such as "Add a b -> sum", in which _ is an input that is left out.
func Node(text string, attributes ...Fields) Fields {
	return Message(1, NodeFields(text, attributes...))
}

// NodeFields is what [Node] holds.
func NodeFields(text string, attributes ...Fields) Fields {
	before, after, _ := strings.Cut(text, "->")
	words := strings.Fields(before)
	dot := strings.LastIndex(words[0], ".")
	fields := slices.Concat(Text(4, words[0][dot+1:]), Text(7, words[0][:max(dot, 0)]), Text(2, strings.Fields(after)...))
	for _, input := range words[1:] {
		fields = append(fields, Text(1, strings.TrimPrefix(input, "_"))...)
	}
	return append(fields, slices.Concat(attributes...)...)
}

// IntAttribute is an attribute of a node.
func IntAttribute(name string, value int) Fields {
	return Message(5, Text(1, name), Int(3, value), Int(20, int(onnx.IntAttribute)))
}

// IntsAttribute is an attribute of a node.
func IntsAttribute(name string, values ...int) Fields {
	return Message(5, Text(1, name), Varints(8, values...), Int(20, int(onnx.IntsAttribute)))
}

// GraphAttribute is an attribute of a node.
func GraphAttribute(name string, graph ...Fields) Fields {
	return Message(5, Text(1, name), Message(6, graph...), Int(20, int(onnx.GraphAttribute)))
}

// Input is a graph's input, from text such as "x batch 3".
func Input(t onnx.Type, text string) Fields {
	words := strings.Fields(text)
	var dimensions Fields
	for _, word := range words[1:] {
		if size, err := strconv.Atoi(word); err == nil {
			dimensions = append(dimensions, Message(1, Int(1, size))...)
		} else {
			dimensions = append(dimensions, Message(1, Text(2, word))...)
		}
	}
	return Message(11, Text(1, words[0]), Message(2, Message(1, Int(1, int(t)), Message(2, dimensions))))
}

// Outputs are a graph's outputs, without types.
func Outputs(names ...string) (fields Fields) {
	for _, name := range names {
		fields = append(fields, Message(12, Text(1, name))...)
	}
	return fields
}

// Tensor is the fields of a tensor.
func Tensor(name string, t onnx.Type, shape []int, data ...Fields) Fields {
	return slices.Concat(Varints(1, shape...), Int(2, int(t)), Text(8, name), slices.Concat(data...))
}

// Initializer is a graph's tensor.
func Initializer(name string, t onnx.Type, shape []int, data ...Fields) Fields {
	return Message(5, Tensor(name, t, shape, data...))
}

// Bytes lays out a slice of numbers.
func Bytes(numbers any) []byte {
	data, err := binary.Append(nil, binary.LittleEndian, numbers)
	if err != nil {
		panic(err)
	}
	return data
}

// Raw is a tensor's data, from a slice of numbers.
func Raw(numbers any) Fields { return Message(9, Bytes(numbers)) }

// External says where a tensor's data is.
func External(location string, offset int) Fields {
	entry := func(key, value string) Fields { return Message(13, Text(1, key), Text(2, value)) }
	return slices.Concat(entry("location", location), entry("offset", strconv.Itoa(offset)), Int(14, 1))
}
