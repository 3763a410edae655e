//go:build js

package browser

import (
	"errors"
	"fmt"
	"syscall/js"

	"example.com/weft/internal/driver"
)

var _ driver.Host = (*device)(nil)

func (d *device) Device() any { return d.value }

func (d *device) Identify(object any) uint64 {
	if known := d.identities.Call("get", object); known.Truthy() {
		return uint64(known.Int())
	}
	d.lastIdentity++
	d.identities.Call("set", object, d.lastIdentity)
	return d.lastIdentity
}

func (d *device) ClassOf(object any) string {
	value, _ := object.(js.Value)
	return classOf(value)
}

func (d *device) Unwrap(of driver.Buffer) any {
	b := of.(*buffer)
	b.trusted, b.exposed = false, true
	return b.value
}

func (d *device) Label(b driver.Buffer, label string) { valueOf(b).Set("label", label) }

func (d *device) Spare(b driver.Buffer) { Spare(valueOf(b)) }

func refusal(err error) error { return fmt.Errorf("%w: %w", driver.ErrRefused, err) }

func (d *device) Wrap(object any) (driver.Buffer, int, driver.Usage, error) {
	value, _ := object.(js.Value)
	if !isA(value, "GPUBuffer") {
		return nil, 0, 0, refusal(errors.New("only a GPUBuffer can be wrapped"))
	}
	b := &buffer{device: d, value: value, usage: driver.Usage(value.Get("usage").Int()), wrapped: true}
	return b, value.Get("size").Int(), b.usage, nil
}
