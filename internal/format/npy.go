package format

import (
	"encoding/binary"
	"strconv"
	"strings"

	"example.com/weft/internal/driver"
)

const (
	numpyMagic = "\x93NUMPY"
	// numpyPrefixBytes counts the magic and the version.
	numpyPrefixBytes = len(numpyMagic) + 2
)

// readNpy reads what NumPy's save has written, once or several times in a row.
func (r *Reader) readNpy(name string) {
	r.want(numpyPrefixBytes, func(piece driver.Memory) {
		if prefix := textOf(piece); isNumpyPrefix(prefix) {
			r.readNpyArray(name, prefix)
		} else {
			r.failOnStart(prefix, "the file is cut off, or is not an .npy file of version 1, 2 or 3")
		}
	})
}

func isNumpyPrefix(text string) bool {
	version, isNumpy := strings.CutPrefix(text, numpyMagic)
	return isNumpy && len(version) == 2 && version[0] >= 1 && version[0] <= 3
}

func (r *Reader) readNpyArray(name, prefix string) {
	lengthBytes := 4
	if version := prefix[len(numpyMagic)]; version == 1 {
		lengthBytes = 2
	}
	r.readHeader(lengthBytes, func(length string) {
		r.readHeader(littleEndian(length), func(header string) {
			a := npyArray(name, parseHeader(header))
			if r.size != Unknown && a.Bytes() > r.size-r.at {
				a.failLength(r.size - r.at)
			}
			r.promised = r.at + a.Bytes()
			r.readArrays([]*Array{a}, func() { r.readAfterNpy(a) })
		})
	})
}

// readAfterNpy allows only another array. Anything else would mean that the header understates the data.
func (r *Reader) readAfterNpy(a *Array) {
	r.want(numpyPrefixBytes, func(piece driver.Memory) {
		switch prefix := textOf(piece); {
		case prefix == "":
		case !isNumpyPrefix(prefix) || r.format == Npz:
			Fail("the file goes on after the %d bytes that shape %v needs, and not with another array: its header is wrong, or it is cut off",
				a.Bytes(), a.Shape)
		case r.format == AllOfNpy:
			r.readNpyArray("", prefix)
		}
	})
}

func npyArray(name string, fields *literal) *Array {
	descr, order := fields.member("descr"), fields.member("fortran_order").text
	encoding := strings.TrimLeft(descr.text, "<>|=")
	switch {
	case order != "True" && order != "False":
		Fail("the file's header has something other than True or False for fortran_order")
	case descr.isList:
		Fail("the file holds records: save each of their fields as an array")
	case encoding == "O":
		Fail("the file holds pickled Python objects: save arrays of numbers")
	case encoding == "V1" || encoding == "V2" || encoding == "f1":
		Fail("the file holds %q, as NumPy writes bfloat16 and 8-bit floats without naming them: save them as safetensors", encoding)
	}
	a := newArray(name, encoding, func(e *Encoding) string { return e.numpy }, fields.member("shape").counts())
	a.ColumnMajor, a.BigEndian = order == "True", strings.HasPrefix(descr.text, ">")
	return a
}

// NpyHeader is what comes before an array's data in an .npy file.
func NpyHeader(a *Array) []byte {
	order, shape := "<", ""
	if a.Encoding.Bytes == 1 {
		order = "|"
	}
	for _, size := range a.Shape {
		shape += strconv.Itoa(size) + ", "
	}
	const prefix = numpyMagic + "\x01\x00"
	text := "{'descr': '" + order + a.Encoding.numpy + "', 'fortran_order': False, 'shape': (" + shape + "), }"
	// With the text's length before it and a newline after it, the data starts at a multiple of 64.
	text = padded(text, len(prefix)+2+1, 64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(prefix), uint16(len(text))), text...)
}

// padded adds spaces until text and some other bytes make a multiple.
func padded(text string, otherBytes, multiple int) string {
	over := (len(text) + otherBytes) % multiple
	return text + strings.Repeat(" ", (multiple-over)%multiple)
}
