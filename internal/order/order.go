// Package order sorts with one shared routine. The generic sorts of package slices add a copy of
// themselves to weft.wasm for each element type.
package order

import "sort"

// Sort sorts items in place, as slices.SortFunc does.
func Sort[T any](items []T, compare func(a, b T) int) {
	sort.Slice(items, func(i, j int) bool { return compare(items[i], items[j]) < 0 })
}

// Keys returns a map's keys in order.
func Keys[V any](m map[string]V) []string {
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	sort.Slice(keys, func(i, j int) bool { return keys[i] < keys[j] })
	return keys
}
