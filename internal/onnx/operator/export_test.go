//go:build !js

package operator

// Floats gives the elements of a known value.
func (v *Value) Floats() []float64 {
	floats := make([]float64, len(v.numbers))
	for i := range floats {
		floats[i] = v.float(i)
	}
	return floats
}
