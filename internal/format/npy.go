package format

import (
	"encoding/binary"
	"strconv"
	"strings"

	"example.com/weft/internal/driver"
)

const numpyMagic = "\x93NUMPY"

// ReadNpy reads a file of NumPy's save.
func ReadNpy(file driver.Memory) (a Array, err error) {
	defer catch(&err)
	const prefixBytes = len(numpyMagic) + 2
	prefix := headerPart(file, 0, prefixBytes)
	version := prefix[len(numpyMagic)]
	if !strings.HasPrefix(prefix, numpyMagic) || version < 1 || version > 3 {
		fail("this is not an .npy file of version 1, 2 or 3")
	}
	lengthBytes := 4
	if version == 1 {
		lengthBytes = 2
	}
	start, size := prefixBytes+lengthBytes, littleEndian(headerPart(file, prefixBytes, lengthBytes))
	fields := parseHeader(headerPart(file, start, size))
	descr, order := fields.member("descr").text, fields.member("fortran_order").text
	if order != "True" && order != "False" {
		fail("the file's header has something other than True or False for fortran_order")
	}
	a = Array{
		Shape:       fields.member("shape").counts(),
		Encoding:    encodingNamed(strings.TrimLeft(descr, "<>|="), func(e *Encoding) string { return e.numpy }),
		ColumnMajor: order == "True",
		BigEndian:   strings.HasPrefix(descr, ">"),
		Data:        file.Slice(start+size, file.Len()),
	}
	a.checkLength("the array", a.Data.Len())
	return a, nil
}

// NpyHeader is what comes before an array's data in an .npy file.
func NpyHeader(a Array) []byte {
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
