//go:build js

package browser

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/order"
)

//go:embed matrices.wgsl
var matrixProbe string

// findMatrices takes a GPUAdapterInfo. The feature is experimental and its WGSL changes, so it counts only
// if the browser takes a shader that uses it.
func (d *device) findMatrices(about js.Value) *driver.SubgroupMatrices {
	for _, feature := range [...]string{matrixFeature, "shader-f16", "subgroups"} {
		if !slices.Contains(d.info.Features, feature) {
			return nil
		}
	}
	// A kernel must know which of its threads work together.
	if !about.Truthy() || !about.Get("subgroupMaxSize").Truthy() || !about.Get("subgroupMinSize").Equal(about.Get("subgroupMaxSize")) {
		return nil
	}
	lanes := about.Get("subgroupMaxSize").Int()
	for _, side := range sidesIn(about.Get("subgroupMatrixConfigs")) {
		probe := strings.ReplaceAll(matrixProbe, "SIDE", strconv.Itoa(side))
		if d.compiles(strings.ReplaceAll(probe, "LANES", strconv.Itoa(lanes))) {
			return &driver.SubgroupMatrices{Side: side, Lanes: lanes}
		}
	}
	return nil
}

// sidesIn lists the square matrices of f16 with f32 sums, the largest first.
func sidesIn(listed js.Value) (sides []int) {
	// In Node an adapter has the list, and its device does not. A shader with another shape is refused.
	if !listed.Truthy() || array.Call("from", listed).Length() == 0 {
		return []int{16, 8}
	}
	configs := array.Call("from", listed)
	for i := range configs.Length() {
		c := configs.Index(i)
		isSquare := c.Get("M").Equal(c.Get("N")) && c.Get("M").Equal(c.Get("K"))
		if isSquare && c.Get("componentType").String() == "f16" && c.Get("resultComponentType").String() == "f32" {
			sides = append(sides, c.Get("M").Int())
		}
	}
	order.Sort(sides, func(a, b int) int { return b - a })
	return sides
}

func (d *device) compiles(source string) bool {
	var compiling js.Value
	// The scopes only keep the console quiet.
	_, err := d.scoped(func() {
		module := d.value.Call("createShaderModule", dict{"code": source})
		compiling = d.value.Call("createComputePipelineAsync", dict{"layout": "auto", "compute": dict{"module": module}})
	}, validation, internal)
	_, err = await(compiling, err)
	return err == nil
}
