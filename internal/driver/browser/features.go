// Package browser is the driver over navigator.gpu.
package browser

const matrixFeature = "chromium-experimental-subgroup-matrix"

// WantedFeatures are those that a compute kernel can use. The bundler gives them to the loader too, so this
// file builds everywhere.
var WantedFeatures = []string{
	"shader-f16", "subgroups", "timestamp-query", "float32-filterable", "bgra8unorm-storage",
	"texture-formats-tier1", "texture-formats-tier2", "core-features-and-limits", "subgroup-size-control",
	matrixFeature,
}
