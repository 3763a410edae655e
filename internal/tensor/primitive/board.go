package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

//go:embed board.wgsl
var boardText string

var boardTemplate = &codegen.Template{Name: "board", Text: boardText}

// noteBytes is what board.wgsl takes to post one word.
const noteBytes = 8

// maxCount is how far a counter of board.wgsl goes.
const maxCount = 1<<16 - 1
