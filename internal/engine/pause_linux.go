package engine

import (
	"syscall"
	"time"
)

// pause sleeps in the kernel: time.Sleep rounds up to a millisecond here, which every wait would pay.
func pause(d time.Duration) {
	span := syscall.NsecToTimespec(d.Nanoseconds())
	_ = syscall.Nanosleep(&span, nil) // waking early only means polling early
}
