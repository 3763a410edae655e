package format

import (
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/order"
)

// An .npz file is a zip archive of .npy files. Each member's data follows a local header. After the last
// come a directory of them all, and a record that says where that is. Zip64 adds records and fields for
// the numbers that do not fit 32 bits. PKWARE's APPNOTE.TXT has the layouts.
const (
	localHeaderMagic = "PK\x03\x04"
	entryMagic       = "PK\x01\x02"
	endMagic         = "PK\x05\x06"
	end64Magic       = "PK\x06\x06"
	locatorMagic     = "PK\x06\x07"

	localHeaderBytes = 30
	entryBytes       = 46
	endBytes         = 22
	end64Bytes       = 56
	locatorBytes     = 20
	maxCommentBytes  = 0xffff

	maxDirectoryBytes = 4 << 20
	// maxInflation is the most by which deflate can shrink anything.
	maxInflation = 1032
)

// record is a part of an archive, with numbers at fixed places.
type record string

func (r record) part(at, bytes int) record {
	if at < 0 || at+bytes > len(r) {
		failArchive()
	}
	return r[at : at+bytes]
}

func (r record) number(at, bytes int) int {
	n := littleEndian(string(r.part(at, bytes)))
	if n < 0 || n > maxFileBytes {
		failArchive()
	}
	return n
}

func (r record) startsWith(magic string) bool { return strings.HasPrefix(string(r), magic) }

func failArchive() { Fail("the archive is damaged: its directory does not agree with its contents") }

// member is an entry of the directory.
type member struct {
	Source
	headerAt, storedBytes int
}

// rangeOf is a source that is read as one record.
func (r *Reader) rangeOf(start, end, progress int, then func(record)) *Source {
	return &Source{Kind: Range, Start: start, End: end, Size: end - start, read: func() {
		r.promised = progress
		// An empty range is asked for too, so that its refusal comes from Feed.
		r.want(max(end-start, 1), func(piece driver.Memory) { then(record(textOf(piece))) })
	}}
}

func (r *Reader) startOfArchive() *Source {
	size := r.fileSize
	return r.rangeOf(0, min(size, MistakenStartBytes), 0, func(start record) {
		if !start.startsWith(localHeaderMagic) && !start.startsWith(endMagic) {
			failAsMistaken(string(start), "the file is not an .npz file")
		}
		tailAt := max(size-end64Bytes-locatorBytes-endBytes-maxCommentBytes, 0)
		r.queue = append(r.queue, r.rangeOf(tailAt, size, 0, func(tail record) { r.findDirectory(tail, tailAt) }))
	})
}

func (r *Reader) findDirectory(tail record, tailAt int) {
	at := len(tail) - endBytes
	for at >= 0 && (!tail[at:].startsWith(endMagic) || at+endBytes+tail.number(at+20, 2) > len(tail)) {
		at--
	}
	if at < 0 {
		Fail("the archive is cut off: it lacks the directory at its end")
	}
	bytes, start := tail.number(at+12, 4), tail.number(at+16, 4)
	if at >= locatorBytes && tail[at-locatorBytes:].startsWith(locatorMagic) {
		at = tail.number(at-locatorBytes+8, 8) - tailAt
		end64 := tail.part(at, end64Bytes)
		if !end64.startsWith(end64Magic) {
			failArchive()
		}
		bytes, start = end64.number(40, 8), end64.number(48, 8)
	}
	if start+bytes != tailAt+at {
		failArchive()
	}
	if bytes > maxDirectoryBytes {
		Fail("the archive's directory has %d bytes, and may have %d", bytes, maxDirectoryBytes)
	}
	r.queue = append(r.queue, r.rangeOf(start, start+bytes, 0, func(directory record) { r.readDirectory(directory, start) }))
}

// readDirectory checks every entry, and queues the members.
func (r *Reader) readDirectory(directory record, directoryAt int) {
	var members []*member
	for len(directory) > 0 {
		var m *member
		if m, directory = readEntry(directory); m != nil {
			r.claim(strings.TrimSuffix(m.Name, ".npy"))
			members = append(members, m)
		}
	}
	order.Sort(members, func(a, b *member) int { return a.headerAt - b.headerAt })
	for i, m := range members {
		// Members that overlapped could make a small file take any amount of memory.
		limit := directoryAt
		if i+1 < len(members) {
			limit = members[i+1].headerAt
		}
		if m.headerAt+localHeaderBytes > limit {
			failArchive()
		}
		m.read = func() { r.readNpy(strings.TrimSuffix(m.Name, ".npy")) }
		header := r.rangeOf(m.headerAt, m.headerAt+localHeaderBytes, m.headerAt, func(header record) {
			m.Start = m.headerAt + localHeaderBytes + header.number(26, 2) + header.number(28, 2)
			m.End = m.Start + m.storedBytes
			if !header.startsWith(localHeaderMagic) || m.End > limit {
				failArchive()
			}
		})
		r.queue = append(r.queue, header, &m.Source)
	}
}

// readEntry returns no member for a folder, or for what macOS adds to the archives that it makes.
func readEntry(directory record) (m *member, rest record) {
	const stored, deflated, encrypted = 0, 8, 1
	if !directory.startsWith(entryMagic) {
		failArchive()
	}
	nameBytes, extraBytes, commentBytes := directory.number(28, 2), directory.number(30, 2), directory.number(32, 2)
	entry := directory.part(0, entryBytes+nameBytes+extraBytes+commentBytes)
	rest = directory[len(entry):]

	name := string(entry.part(entryBytes, nameBytes))
	m = &member{headerAt: entry.number(42, 4), storedBytes: entry.number(20, 4)}
	m.Kind, m.Name, m.Size, m.Checksum = StoredMember, name, entry.number(24, 4), uint32(entry.number(16, 4))
	m.readZip64(entry.part(entryBytes+nameBytes, extraBytes))
	switch method := entry.number(10, 2); {
	case strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/"):
		return nil, rest
	case strings.HasSuffix(name, "data.pkl"):
		Fail("the file is a PyTorch checkpoint, which only Python can read: convert it to safetensors")
	case !strings.HasSuffix(name, ".npy"):
		Fail("the archive holds %q, which is no .npy file", Brief(name))
	case entry.number(8, 2)&encrypted != 0 || method != stored && method != deflated:
		Fail("%q is encrypted, or compressed in another way than NumPy's", Brief(name))
	case method == stored && m.Size != m.storedBytes || m.Size > maxInflation*m.storedBytes:
		Fail("the archive is damaged: it says that the %d bytes of %q hold %d", m.storedBytes, Brief(name), m.Size)
	case method == deflated:
		m.Kind = DeflatedMember
	}
	return m, rest
}

// readZip64 looks among an entry's extra fields for the numbers that did not fit their own.
func (m *member) readZip64(extra record) {
	const zip64Tag, elsewhere = 1, 0xffffffff
	for len(extra) >= 4 {
		tag, field := extra.number(0, 2), extra.part(4, extra.number(2, 2))
		extra = extra[4+len(field):]
		for _, number := range [...]*int{&m.Size, &m.storedBytes, &m.headerAt} {
			if tag == zip64Tag && *number == elsewhere {
				*number, field = field.number(0, 8), field[min(8, len(field)):]
			}
		}
	}
}
