//go:build !js

package main

import (
	"bytes"
	"slices"
	"testing"
)

func TestOnlyCloseSegmentsAreJoined(t *testing.T) {
	start := []byte("\x00asm\x01\x00\x00\x00\x05\x03\x01\x00\x01")
	at6, at1, at512 := []byte{0, 0x41, 6, opEnd}, []byte{0, 0x41, 1, opEnd}, []byte{0, 0x41, 0x80, 4, opEnd}
	given := slices.Concat(start, []byte{dataSection, 21, 3}, at6, []byte{1, 9}, at1, []byte{2, 7, 8}, at512, []byte{1, 5})
	want := slices.Concat(start, []byte{dataSection, 19, 2}, at1, []byte{6, 7, 8, 0, 0, 0, 9}, at512, []byte{1, 5})
	if got, err := shrinkData(given); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}
