// Command program gives JavaScript a function that calls into a part.
package main

import (
	"syscall/js"

	"example.com/weft/internal/cmd/bundle/testdata/later"
)

func main() {
	js.Global().Set("use", js.FuncOf(func(js.Value, []js.Value) any {
		println(later.Descend(1000, new(int), func(n int) int { return n }), later.Shapes["square"].Area(), later.Recovers())
		panic("on purpose")
	}))
	select {}
}
