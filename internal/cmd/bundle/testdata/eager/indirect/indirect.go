// Package indirect calls a function value as it starts.
package indirect

var Value = apply(func() int { return 1 })

func apply(f func() int) int { return f() }
