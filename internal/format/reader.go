package format

import (
	"errors"

	"example.com/weft/internal/driver"
)

// Format says what a [Reader] expects.
type Format uint8

// The formats.
const (
	Safetensors Format = iota // one file, or an index and its shards
	FirstOfNpy
	AllOfNpy
	Npz
)

// Unknown is the size of a file that can only be read to its end.
const Unknown = -1

// Source is some bytes that a [Reader] needs, from first to last.
type Source struct {
	Kind SourceKind
	// Name is a shard's path from the folder of its index, or a member's name in its archive.
	Name string
	// Start and End are a range of an archive.
	Start, End int
	// Size and Checksum are the length and the CRC-32 that a member must have once it is inflated.
	Size     int
	Checksum uint32

	read func()
}

// SourceKind says where a source's bytes are.
type SourceKind uint8

// The kinds of source. An archive has the last three.
const (
	WholeFile SourceKind = iota
	Shard
	Range
	StoredMember
	DeflatedMember
)

// Reader finds the arrays of a file that it is given piece by piece. It never waits, so its caller may
// get each piece in whatever way and time it likes:
//
//	for source := r.Next(); source != nil; source = r.Next() {
//		for r.Wanted() > 0 {
//			r.Feed(the next r.Wanted() bytes of source, or all that are left)
//		}
//	}
type Reader struct {
	// Metadata has each key, and then its value. A later shard may repeat a key.
	Metadata []string

	format     Format
	pieceBytes int
	take       Take
	names      map[string]bool

	source *Source
	queue  []*Source
	// size is the source's, or Unknown, and at counts the bytes that have come from it.
	size, at int
	wanted   int
	then     func(piece driver.Memory)

	// These are for Progress. promised is the source's size as its header has it.
	fileSize, promised, inEarlierShards, inLaterShards int
}

// Take gets the data of each array in turn, in one piece or more. offset counts bytes, and is a multiple of 16.
type Take func(a *Array, offset int, piece driver.Memory)

// NewReader reads a file of some size, and asks for its arrays in pieces of at most pieceBytes, which is
// a multiple of 16. An archive's size must be known.
func NewReader(format Format, size, pieceBytes int, take Take) *Reader {
	r := &Reader{format: format, fileSize: size, pieceBytes: pieceBytes, take: take, names: map[string]bool{}}
	first := &Source{Kind: WholeFile, Size: size, read: func() { r.readNpy("") }}
	switch format {
	case Safetensors:
		first.read = func() { r.readSafetensors(nil) }
	case Npz:
		first = r.startOfArchive()
	case FirstOfNpy, AllOfNpy:
	}
	r.queue = []*Source{first}
	return r
}

// Next moves on to the next source, and returns it, or nil at the end.
func (r *Reader) Next() *Source {
	if len(r.queue) == 0 {
		return nil
	}
	r.inEarlierShards += r.at
	r.source, r.queue = r.queue[0], r.queue[1:]
	r.size, r.at, r.promised = r.source.Size, 0, 0
	r.source.read()
	return r.source
}

// Wanted is how many bytes to feed next, or 0 if no more of this source is needed.
func (r *Reader) Wanted() int { return r.wanted }

// Feed takes the bytes that are wanted. Fewer mean that the source has ended. It keeps none of them.
// After an error the reader is of no further use.
func (r *Reader) Feed(piece driver.Memory) (err error) {
	defer func() {
		if err != nil && r.source.Name != "" {
			err = errors.New("in " + Brief(r.source.Name) + ", " + err.Error())
		}
	}()
	defer Catch(&err)
	r.at, r.wanted = r.at+piece.Len(), 0
	r.then(piece)
	return nil
}

// Progress says how many bytes of the files are behind, and how many there are in all, or Unknown.
func (r *Reader) Progress() (loaded, total int) {
	switch s := r.source; {
	case r.format == Npz && s.Kind == Range:
		return r.promised, r.fileSize
	case r.format == Npz:
		done := float64(min(r.at, s.Size)) / float64(max(s.Size, 1))
		return s.Start + int(done*float64(s.End-s.Start)), r.fileSize
	case len(r.queue) == 0 && r.size != Unknown:
		return r.at, r.size
	}
	loaded, total = r.inEarlierShards+r.at, r.inEarlierShards+r.promised
	if len(r.queue) > 0 {
		total += r.inLaterShards
	}
	if r.promised < r.at || len(r.queue) > 0 && r.inLaterShards <= 0 {
		total = Unknown
	}
	return loaded, total
}

func (r *Reader) want(bytes int, then func(piece driver.Memory)) { r.wanted, r.then = bytes, then }

// readHeader copies a part of a file that must be there in full.
func (r *Reader) readHeader(bytes int, then func(text string)) {
	end := r.at + bytes
	cutOff := func(have int) {
		Fail("the file is cut off, or is not of this format: it has %d bytes, and its header would need %d", have, end)
	}
	switch {
	case r.size != Unknown && end > r.size:
		cutOff(r.size)
	case bytes > maxHeaderBytes:
		Fail("the file's header would need %d bytes, and may have %d", bytes, maxHeaderBytes)
	case bytes == 0:
		Fail("the file's header is empty")
	}
	r.want(bytes, func(piece driver.Memory) {
		if r.at < end {
			cutOff(r.at)
		}
		then(textOf(piece))
	})
}

// readArrays passes on the data of arrays that lie one after another.
func (r *Reader) readArrays(arrays []*Array, then func()) {
	for len(arrays) > 0 && arrays[0].Bytes() == 0 {
		r.take(arrays[0], 0, driver.Bytes{})
		arrays = arrays[1:]
	}
	if len(arrays) == 0 {
		then()
		return
	}
	r.readData(arrays[0], 0, func() { r.readArrays(arrays[1:], then) })
}

func (r *Reader) readData(a *Array, offset int, then func()) {
	end := min(offset+r.pieceBytes, a.Bytes())
	r.want(end-offset, func(piece driver.Memory) {
		if offset+piece.Len() < end {
			a.failLength(offset + piece.Len())
		}
		r.take(a, offset, piece)
		if end < a.Bytes() {
			r.readData(a, end, then)
		} else {
			then()
		}
	})
}

// claim notes an array's name.
func (r *Reader) claim(name string) {
	if r.names[name] {
		Fail("there are two tensors named '%s'", Brief(name))
	}
	r.names[name] = true
}
