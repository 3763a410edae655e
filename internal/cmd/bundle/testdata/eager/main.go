// Command eager uses two packages as it starts.
package main

import (
	"example.com/weft/internal/cmd/bundle/testdata/eager/indirect"
	"example.com/weft/internal/cmd/bundle/testdata/later"
)

func main() { println(later.Recovers(), indirect.Value) }
