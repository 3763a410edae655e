package format

import (
	"strconv"
	"strings"

	"example.com/weft/internal/driver"
)

// MistakenStartBytes is enough of a file to tell what it is.
const MistakenStartBytes = 256

const byteOrderMark = "\xef\xbb\xbf"

// mistaken lists what people get in place of the file that they meant, by how it starts.
var mistaken = [...]struct{ start, what string }{
	{"version https://git-lfs", "a Git LFS pointer, which stands for the file: run git lfs pull, or download the file itself"},
	{"<", "an HTML or XML page: check that the address is that of the file itself, and that the server has it"},
	{"{", "JSON text, such as a server's error message"},
	{numpyMagic + "\x01", "an .npy file"},
	{localHeaderMagic, "a zip archive, as an .npz file or a PyTorch checkpoint is"},
	{"GGUF", "a GGUF file: convert it to safetensors"},
	{"\x1f\x8b\x08", "compressed with gzip: decompress it first"},
}

// failOnStart refuses a file that has not started as its format does. It reads on, to say what it is instead.
func (r *Reader) failOnStart(start, otherwise string) {
	r.want(MistakenStartBytes, func(piece driver.Memory) { failAsMistaken(start+textOf(piece), otherwise) })
}

func failAsMistaken(start, otherwise string) {
	if what := Mistaken(start); what != "" {
		Fail("the file is %s", what)
	}
	Fail("%s", otherwise)
}

// Mistaken says what a file is by its start, to follow "the file is", or returns "" if it cannot tell.
func Mistaken(start string) string {
	if start == "" {
		return "empty"
	}
	for _, m := range mistaken {
		// A shorter one may be a header's length, or a cut-off magic, that only happens to look like this.
		if len(start) > numpyPrefixBytes && startsAsText(start, m.start) {
			return m.what
		}
	}
	if len(start) > 8 && start[8] == '{' && littleEndian(start[:8])>>24 == 0 {
		return "a safetensors file"
	}
	if len(start) > numpyPrefixBytes && !strings.ContainsFunc(start, isUnprintable) {
		return "text, which starts " + strconv.Quote(start[:min(len(start), 60)])
	}
	return ""
}

// startsAsText looks past blanks. A file whose first character stands before a zero is no text.
func startsAsText(file, start string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(file, byteOrderMark), " \t\r\n"), start)
	return found && (len(start) > 1 || !strings.Contains(rest, "\x00"))
}

func isUnprintable(c rune) bool { return c < ' ' && c != '\t' && c != '\r' && c != '\n' }
