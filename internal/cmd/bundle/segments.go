//go:build !js

package main

import "bytes"

// Go's linker starts a new data segment after each run of a few zeros, which makes some 50,000 of them.
// Zeros compress to nearly nothing and the segments' addresses do not, so joining them saves 7% of a download.

// longestGap is the longest run of zeros that is written out.
const longestGap = 64

// readMemory returns the memory that a data section fills.
func readMemory(section []byte) (memory []byte, err error) {
	count, rest := cutNumber(section)
	for range count {
		var address int
		if address, rest, err = cutPlace(rest); err != nil {
			return nil, err
		}
		var data []byte
		data, rest = cutSized(rest)
		memory = append(memory, make([]byte, max(address+len(data)-len(memory), 0))...)
		copy(memory[address:], data)
	}
	return memory, nil
}

// writeMemory returns a data section of few segments.
func writeMemory(memory []byte) []byte {
	var segments list
	gap := make([]byte, longestGap+1)
	for rest := bytes.TrimLeft(memory, "\x00"); len(rest) > 0; {
		data, after, _ := bytes.Cut(rest, gap)
		segments.add(placeAt(len(memory)-len(rest)), sized(data))
		rest = bytes.TrimLeft(after, "\x00")
	}
	return segments.bytes()
}
