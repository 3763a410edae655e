package driver

import "syscall/js"

// JSBytes is [Memory] in a Uint8Array.
type JSBytes struct {
	Array js.Value
	// Size is the array's length when it was handed over; detaching it later does not change that.
	Size int
}

// Len implements [Memory].
func (b JSBytes) Len() int { return b.Size }

// LenNow is the array's present length. In Node 20, Value.Length may miss that an array has been detached.
func (b JSBytes) LenNow() int { return b.Array.Get("length").Int() }

// Slice implements [Memory].
func (b JSBytes) Slice(from, to int) Memory {
	// Slicing a detached array would throw; the driver reports it instead.
	if from == 0 && to == b.Size || b.LenNow() < b.Size {
		return JSBytes{b.Array, to - from}
	}
	return JSBytes{b.Array.Call("subarray", from, to), to - from}
}

// Clone implements [Memory].
func (b JSBytes) Clone() Memory { return JSBytes{b.Array.Call("slice"), b.Size} }

// CopyTo implements [Memory].
func (b JSBytes) CopyTo(to []byte) { js.CopyBytesToGo(to, b.Array) }
