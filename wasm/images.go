//go:build js && !notensors

package main

import "example.com/weft/internal/tensor/ops"

func (a *arguments) padding() (p ops.Padding) {
	for axis := range p.Before {
		p.Before[axis], p.After[axis] = a.int(), a.int()
	}
	p.Same = a.bool()
	return p
}
