//go:build js && !notensors

package main

import "example.com/weft/internal/tensor/ops"

func (a *arguments) cuts() ops.Cuts { return ops.Cuts{Sections: a.optionalInt(), Places: a.ints()} }
