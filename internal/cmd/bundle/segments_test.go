//go:build !js

package main

import (
	"bytes"
	"slices"
	"testing"
)

func TestOnlyCloseSegmentsAreJoined(t *testing.T) {
	at6, at1, at100 := []byte{0, 0x41, 6, opEnd}, []byte{0, 0x41, 1, opEnd}, []byte{0, 0x41, 0x80 | 100, 0, opEnd}
	memory, err := readMemory(slices.Concat([]byte{3}, at6, []byte{1, 9}, at1, []byte{2, 7, 8}, at100, []byte{1, 5}))
	want := slices.Concat([]byte{2}, at1, []byte{6, 7, 8, 0, 0, 0, 9}, at100, []byte{1, 5})
	if got := writeMemory(memory); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}
