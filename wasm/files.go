//go:build js && !notensors

package main

import (
	"syscall/js"

	"example.com/weft/internal/format"
	"example.com/weft/internal/tensor/run"
)

// fileOperations lists the calls of js/tensor/loading.ts and saving.ts.
func fileOperations() []operation {
	return []operation{
		onFile("loadBytes", func(a *arguments) any {
			return a.giveLoaded(a.runtime.LoadBytes(format.Format(a.int()), a.bytes()))
		}),
		onFile("beginLoad", func(a *arguments) any { return newHandle(a.runtime.NewLoad(format.Format(a.int()), a.int())) }),
		onFile("nextSource", nextSource),
		onFile("feed", feed),
		onFile("finishLoad", func(a *arguments) any { return a.giveLoaded(object[*run.Load](a)) }),

		onRuntime("saveNpy", func(a *arguments) any { return a.giveFile(run.NpyFile(a.operand())) }),
		onRuntime("saveSafetensors", func(a *arguments) any {
			tensors := a.operands()
			return a.giveFile(run.SafetensorsFile(a.strings(), tensors, a.strings()))
		}),
	}
}

// onFile is onRuntime for a step of a load. Its errors name the caller's own call, which comes first.
func onFile(name string, f func(*arguments) any) operation {
	run := onRuntime(name, f).run
	return operation{name, func(a *arguments) (any, error) {
		a.op = a.string()
		return run(a)
	}}
}

func (a *arguments) strings() []string {
	array := a.ref()
	list := make([]string, array.Length())
	for i := range list {
		list[i] = array.Index(i).String()
	}
	return list
}

func (a *arguments) giveLoaded(l *run.Load) any {
	a.ref().Invoke(listOf(l.Names), listOf(l.Metadata))
	return a.give(0, l.Tensors...)
}

func nextSource(a *arguments) any {
	l := object[*run.Load](a)
	s := l.Next()
	if s == nil {
		return 0
	}
	return fields("kind", int(s.Kind), "name", s.Name, "start", s.Start, "end", s.End, "size", s.Size, "checksum", s.Checksum, "wanted", l.Wanted())
}

// feed also gives a promise to wait for, if the load has outrun the GPU.
func feed(a *arguments) any {
	l := object[*run.Load](a)
	tookData := l.Put(a.bytes())
	loaded, total := l.Progress()
	return fields("wanted", l.Wanted(), "tookData", tookData, "loaded", loaded, "total", total, "relief", a.relief())
}

func (a *arguments) giveFile(f *run.File) any {
	header := js.Global().Get("Uint8Array").New(len(f.Header))
	js.CopyBytesToJS(header, f.Header)
	a.ref().Invoke(header, listOf(f.Bytes))
	return a.give(0, f.Data...)
}
