package onnx

import (
	"cmp"
	"io"
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/format"
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

const (
	// pieceBytes is what the engine uploads at a time.
	pieceBytes = 4 << 20
	// Numbers that need converting pass through Go's heap, in smaller pieces.
	convertedPieceBytes = 256 << 10
)

// Load puts a model's weights on the GPU. It never waits, so its caller may get each piece in whatever way
// and time it likes:
//
//	for file, start, end := l.Wanted(); start < end; file, start, end = l.Wanted() {
//		l.Put(those bytes of the file, or all that are left of them)
//	}
//	l.Confirm(done) // and wait for done, outside Do
//	model := l.Finish()
//
// It asks for each file's bytes in order, and is done with one file before it turns to the next.
type Load struct {
	runtime *run.Runtime
	// stream keeps the failures of the uploads apart from those of other work.
	stream  *engine.Stream
	graph   *onnx.Graph
	program *operator.Program
	// queue has the tensors whose bytes are still wanted, and upload is of the first.
	queue  []weight
	upload *upload
	// read counts the bytes of the first that have come, and left those of all that have not.
	read, left, total int
	held              []*ir.Node
}

// weight is a range of a file, and the tensors that it holds. Those are several if the model ties them.
type weight struct {
	onnx.Stored
	tensors []*operator.Stored
}

func refuseIf(err error) {
	if err != nil {
		ir.Refuse("%s", err.Error())
	}
}

// CheckStart refuses a file by its first size bytes, if those show that it is no model.
func CheckStart(file io.ReaderAt, size int) { refuseIf(onnx.CheckStart(file, size)) }

// NewLoad reads all of a model but its weights, and refuses it if it cannot run. external has the size of each
// file of external data that the caller has, or [format.Unknown].
func NewLoad(r *run.Runtime, file io.ReaderAt, size int, external map[string]int) *Load {
	parsed, err := onnx.Parse(file, size)
	refuseIf(err)
	parsed.Graph.Outputs = distinct(parsed.Graph.Outputs)
	program, err := operator.Compile(parsed)
	refuseIf(err)
	l := &Load{runtime: r, stream: r.Device().NewStream(), graph: parsed.Graph, program: program, total: size}
	l.queue = tied(inFileOrder(program.Tensors, external))
	for _, w := range l.queue {
		l.left += w.End - w.Start
		if w.File != "" {
			l.total += w.End - w.Start
		}
	}
	return l
}

// distinct drops an output that is listed again, since the caller gets them by name.
func distinct(outputs []onnx.Value) (kept []onnx.Value) {
	seen := map[string]bool{}
	for _, output := range outputs {
		if !seen[output.Name] {
			seen[output.Name], kept = true, append(kept, output)
		}
	}
	return kept
}

// inFileOrder lists the tensors that have bytes to be read, by the caller's names for their files.
func inFileOrder(tensors []*operator.Stored, external map[string]int) (weights []weight) {
	supplied, named := map[string]string{}, map[string]bool{}
	for name := range external {
		supplied[strings.TrimPrefix(name, "./")] = name
	}
	for _, stored := range tensors {
		t := stored.Tensor
		ir.SizeOf(t.Shape)
		if t.Stored == nil {
			continue
		}
		w := weight{*t.Stored, []*operator.Stored{stored}}
		if w.File != "" {
			location := strings.TrimPrefix(w.File, "./")
			w.File, named[location] = supplied[location], true
		}
		if size, isExternal := external[w.File]; isExternal && size != format.Unknown && w.End > size {
			w.refuseEnd(size)
		}
		if w.Start < w.End {
			weights = append(weights, w)
		} else {
			stored.Value = operator.Constant(t.Type, t.Shape, nil)
		}
	}
	checkSupplied(named, supplied)
	order.Sort(weights, func(a, b weight) int { return cmp.Or(strings.Compare(a.File, b.File), a.Start-b.Start, a.End-b.End) })
	return weights
}

func checkSupplied(named map[string]bool, supplied map[string]string) {
	var missing []string
	for _, location := range order.Keys(named) {
		if supplied[location] == "" {
			missing = append(missing, location)
		}
	}
	if missing != nil {
		ir.Refuse("the model keeps weights in %s, which it may not fetch by itself: pass each as external data, by that name", listed(missing))
	}
	for _, name := range order.Keys(supplied) {
		if !named[name] {
			ir.Refuse("the model has no external data named '%s': leave that out", name)
		}
	}
}

// tied joins the tensors that have the same bytes. Others that overlapped could make a small file take any amount of memory.
func tied(weights []weight) (joined []weight) {
	for _, w := range weights {
		if len(joined) == 0 {
			joined = append(joined, w)
			continue
		}
		last := &joined[len(joined)-1]
		earlier, later := last.tensors[0].Tensor, w.tensors[0].Tensor
		switch {
		case last.File != w.File || last.End <= w.Start:
			joined = append(joined, w)
		case last.Stored == w.Stored && earlier.Type == later.Type && earlier.Elements() == later.Elements():
			last.tensors = append(last.tensors, w.tensors...)
		default:
			ir.Refuse("an offset in the file is wrong: the external data of %s overlaps", listed([]string{earlier.Name, later.Name}))
		}
	}
	return joined
}

func (w *weight) refuseEnd(size int) {
	ir.Refuse("the external data %s is cut off, or is another file, such as a Git LFS pointer or an error page: it has at most %d bytes, and %s ends at %d",
		listed([]string{w.File}), size, listed([]string{w.tensors[0].Name}), w.End)
}

// Wanted says which bytes to put next. The model's own file is "". The range is empty once all have come.
// It may be called outside Do.
func (l *Load) Wanted() (file string, start, end int) {
	if len(l.queue) == 0 {
		return "", 0, 0
	}
	w, most := &l.queue[0], pieceBytes
	if w.Varints || w.tensors[0].Tensor.Type.Bits() > 32 {
		most = convertedPieceBytes
	}
	return w.File, w.Start + l.read, min(w.Start+l.read+most, w.End)
}

// Progress says how many bytes of the files are behind, and how many there are in all. It may be called outside Do.
func (l *Load) Progress() (loaded, total int) { return l.total - l.left, l.total }

// Put takes the bytes that are wanted. Fewer mean that the file has ended. It keeps none of them.
func (l *Load) Put(piece driver.Memory) {
	w := &l.queue[0]
	if _, start, end := l.Wanted(); piece.Len() < end-start {
		w.refuseEnd(start + piece.Len())
	}
	used := piece.Len()
	if t := w.tensors[0].Tensor; t.Elements() <= operator.MaxFolded {
		data := bytesOf(piece)
		for _, stored := range w.tensors {
			stored.Value = operator.Constant(t.Type, stored.Tensor.Shape, data)
		}
	} else {
		if l.read == 0 {
			l.upload = l.newUpload(w.tensors)
		}
		if w.Varints {
			used = l.upload.putVarints(piece, w.Start+l.read+piece.Len() == w.End)
		} else {
			l.upload.put(piece)
		}
	}
	l.read, l.left = l.read+used, l.left-used
	if w.Start+l.read == w.End {
		l.queue, l.upload, l.read = l.queue[1:], nil, 0
	}
}

// Confirm calls done once the GPU has all that was put, or with the reason why not, such as a lack of memory.
// It may be called outside Do.
func (l *Load) Confirm(op string, done func(error)) error {
	return l.stream.Synchronize(func(err error) {
		if err != nil {
			failure := engine.Typed(op, err)
			err = engine.Errorf(failure.Code, op, "%s", failure.Message)
		}
		done(err)
	})
}

// Finish returns the model, once nothing more is wanted.
func (l *Load) Finish() *Model {
	for _, stored := range l.program.Tensors {
		if stored.Value == nil {
			l.newUpload([]*operator.Stored{stored}).put(driver.Bytes(stored.Tensor.Data))
		}
		stored.Tensor.Data = nil
	}
	m := newModel(l.runtime, l.graph, l.program)
	l.program = nil
	return m
}

// Dispose frees all that no model has taken over. It is called outside Do.
func (l *Load) Dispose() {
	l.runtime.Free(func() {
		for _, n := range l.held {
			n.Release()
		}
		if l.program != nil {
			l.program.Dispose()
		}
		l.held, l.program = nil, nil
	})
}
