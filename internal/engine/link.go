package engine

import (
	"time"

	"example.com/weft/internal/driver"
)

// link is one driver device, as the parts of its recorder share it.
type link struct {
	driver driver.Device
	info   *driver.Info
	host   driver.Host // nil outside a browser
	// later runs a function on the downstream stage, after the current job.
	later func(func())
	// ended is set when the driver device is lost or closed.
	ended     *Error
	lastID    uint64
	resources map[driver.Resource]struct{}
}

func (l *link) newID() uint64 {
	l.lastID++
	return l.lastID
}

// callback brings a driver's callback downstream. It is dropped once the device has ended.
func (l *link) callback(f func(error)) func(error) {
	return func(err error) {
		l.later(func() {
			if l.ended == nil {
				f(err)
			}
		})
	}
}

// after calls f downstream when delay has passed, unless the device has ended by then.
func (l *link) after(delay time.Duration, f func()) {
	callback := l.callback(func(error) { f() })
	l.driver.After(delay, func() { callback(nil) })
}

// own has a resource freed with the device, unless that is done before.
func (l *link) own(resource driver.Resource) { l.resources[resource] = struct{}{} }

// free does nothing for a resource that has been freed, or that an earlier driver device made.
func (l *link) free(resource driver.Resource) {
	if _, live := l.resources[resource]; live {
		delete(l.resources, resource)
		resource.Release()
	}
}

func (l *link) close() {
	for resource := range l.resources {
		l.free(resource)
	}
	l.driver.Close()
}
