//go:build unix

package cpu

import "golang.org/x/sys/unix"

// reserveAddresses returns a range that takes no memory, and cannot be used before commit.
func reserveAddresses(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
}

func commit(part []byte) error { return unix.Mprotect(part, unix.PROT_READ|unix.PROT_WRITE) }

func releaseAddresses(all []byte) { _ = unix.Munmap(all) } // it fails only for another range
