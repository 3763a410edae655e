//go:build cgo

package native

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/weft/internal/driver"
)

func TestWhatWouldAbortIsAnError(t *testing.T) {
	if len(Adapters()) == 0 {
		t.Fatal("no adapter")
	}
	d, err := Adapters()[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	ignore := func(error) {}
	var buffers [3]driver.Buffer
	for i := range buffers {
		if buffers[i], err = d.CreateBuffer(16, driver.CopyFrom|driver.CopyTo, ignore); err != nil {
			t.Fatal(err)
		}
	}
	a, b, released := buffers[0], buffers[1], buffers[2]
	released.Release()
	for want, c := range map[string]driver.Command{
		"3 bytes at offset 0 are misaligned": {Op: driver.Copy, From: a, To: b, Size: 3},
		"4 bytes at offset 2 are misaligned": {Op: driver.Copy, From: a, To: b, ToOffset: 2, Size: 4},
		"do not fit":                         {Op: driver.Clear, To: b, Size: 20},
		"released":                           {Op: driver.Copy, From: released, To: b, Size: 4},
	} {
		if err := d.Submit(&driver.Batch{Commands: []driver.Command{c}}, ignore); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := d.WriteBuffer(a, 1, make(driver.Bytes, 4)); err == nil {
		t.Error("a misaligned write was accepted")
	}
	if !errors.Is(classify(errors.New("Not enough memory left.")), driver.ErrOutOfMemory) {
		t.Error("wgpu's words for out of memory were not recognised")
	}
}

func TestAKernelPastALimitIsNotCalledWrong(t *testing.T) {
	// This is valid, but its calls nest too deeply for Weft's compiler.
	deep := "fn f0() {}\n"
	for i := 1; i <= 2000; i++ {
		deep += fmt.Sprintf("fn f%d() { f%d(); }\n", i, i-1)
	}
	const entry = "@compute @workgroup_size(1) fn main() { f2000(); }"
	for source, pastLimit := range map[string]bool{entry: false, deep + entry: true} {
		_, err := translate(driver.PipelineDescriptor{Entry: "main", Source: source})
		if refusal, ok := errors.AsType[*driver.ShaderError](err); !ok || refusal.PastLimit != pastLimit {
			t.Errorf("got %#v, and PastLimit should be %v", err, pastLimit)
		}
	}
}

func TestAnAdapterIsDescribedByItsName(t *testing.T) {
	if name := Adapters()[0].Info.Description; name == "" || strings.HasPrefix(name, "0x") {
		t.Errorf("the description is %q", name)
	}
}
