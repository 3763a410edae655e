package gpu

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// DeviceType is a kind of adapter.
type DeviceType uint8

// The types. A browser does not say whether its GPU is discrete or integrated: there it is Other.
const (
	Discrete DeviceType = iota
	Integrated
	Other
	Software
	CPU // Weft's own device: see [OnCPU]
)

func (t DeviceType) String() string {
	if names := [...]string{"discrete", "integrated", "other", "software", "cpu"}; int(t) < len(names) {
		return names[t]
	}
	return "type" + strconv.Itoa(int(t))
}

// DeviceID names an adapter: the Index-th of its type, counting from 0.
type DeviceID struct {
	Type  DeviceType
	Index int
}

func (id DeviceID) String() string { return id.Type.String() + ":" + strconv.Itoa(id.Index) }

// Compare orders IDs by type, fastest first, and then by index.
func (id DeviceID) Compare(other DeviceID) int {
	return cmp.Or(cmp.Compare(id.Type, other.Type), cmp.Compare(id.Index, other.Index))
}

// Choice returns the choice of this adapter.
func (id DeviceID) Choice() Choice { return Choice{id, true} }

// Choice is the [Option] that says which adapter to open. The zero value chooses the best.
type Choice struct {
	id       DeviceID
	specific bool
}

// DiscreteGPU chooses the nth discrete GPU, counting from 0.
func DiscreteGPU(n int) Choice { return DeviceID{Discrete, n}.Choice() }

// ID returns the chosen adapter, or false for the default choice.
func (c Choice) ID() (DeviceID, bool) { return c.id, c.specific }

func (c Choice) String() string {
	if !c.specific {
		return "default"
	}
	return c.id.String()
}

// Limits are an adapter's limits that matter to compute, as int fields with WebGPU's names:
// MaxBufferSize, MaxStorageBufferBindingSize, MaxComputeInvocationsPerWorkgroup and so on.
type Limits = driver.Limits

// Info describes an adapter.
type Info struct {
	ID DeviceID
	// A browser may leave any of these empty.
	Vendor, Architecture, Description string
	// Backend is "cpu", or "webgpu" in a browser, or natively the graphics API.
	Backend string
	// Features have WebGPU's names, such as "shader-f16", "subgroups" and "timestamp-query".
	Features []string
	Limits   Limits
}

func infoOf(id DeviceID, info *driver.Info) Info {
	return Info{id, info.Vendor, info.Architecture, info.Description, info.Backend, slices.Clone(info.Features), info.Limits}
}

// adapter is something that can be opened.
type adapter struct {
	id   DeviceID
	info driver.Info
	open func() (driver.Device, error)
}

// Adapters lists the adapters in order of ID. A browser offers at most one. The CPU device is
// listed only without cgo, where it is the only one.
func Adapters(ctx context.Context) ([]Info, error) {
	return startUp(ctx, "adapters", nil, func() (infos []Info, err error) {
		adapters, err := findAdapters(&settings{})
		for _, a := range adapters {
			infos = append(infos, infoOf(a.id, &a.info))
		}
		return infos, err
	})
}

// Available reports whether there is an adapter to open.
func Available(ctx context.Context) bool {
	adapters, _ := Adapters(ctx)
	return len(adapters) > 0
}

// startUp runs f, which may block or panic in a driver, and gives its failure a type and a name.
func startUp[T any](ctx context.Context, op string, discard func(T), f func() (T, error)) (T, error) {
	return awaitAnywhere(ctx, discard, func(done func(T, error)) error {
		go func() {
			var result T
			var err error
			defer func() {
				if value := recover(); value != nil {
					err = engine.Recovered(op, value)
				}
				if err != nil {
					err = engine.Typed(op, err)
				}
				done(result, err)
			}()
			result, err = f()
		}()
		return nil
	})
}

func (s *settings) openDriver(op string) (driver.Device, DeviceID, error) {
	adapters, err := findAdapters(s)
	if err != nil {
		return nil, DeviceID{}, engine.Errorf(ErrUnavailable, op, "%v", err)
	}
	if i := slices.IndexFunc(adapters, func(a adapter) bool { return a.id.Type == Integrated }); s.lowPower && i > 0 {
		adapters[0], adapters[i] = adapters[i], adapters[0]
	}
	var ids []string
	for _, a := range adapters {
		if !s.choice.specific || a.id == s.choice.id {
			device, err := a.open()
			if err == nil && s.wrap != nil {
				device, err = s.wrap(device)
			}
			return device, a.id, err
		}
		ids = append(ids, a.id.String())
	}
	return nil, DeviceID{}, engine.Errorf(ErrUnavailable, op, "there is no adapter %s; there is %s", s.choice, strings.Join(ids, ", "))
}
