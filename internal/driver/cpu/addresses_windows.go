package cpu

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// reserveAddresses returns a range that takes no memory, and cannot be used before commit.
func reserveAddresses(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func addressOf(bytes []byte) uintptr { return uintptr(unsafe.Pointer(&bytes[0])) }

func commit(part []byte) error {
	_, err := windows.VirtualAlloc(addressOf(part), uintptr(len(part)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func releaseAddresses(all []byte) {
	_ = windows.VirtualFree(addressOf(all), 0, windows.MEM_RELEASE) // it fails only for another range
}
