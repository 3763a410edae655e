package ir

import (
	"fmt"
	"math"
	"strconv"
)

// Refusal is the panic that ends an operation whose arguments are wrong. Definitions are nested
// expressions, which an error result at each step would bury. Package run turns it into an error.
type Refusal struct {
	Message string
	// PastLimit is set if the arguments are well formed, but too large.
	PastLimit bool
}

func (r *Refusal) Error() string { return r.Message }

// Refuse ends the operation in progress. The message says what to change.
func Refuse(format string, args ...any) {
	panic(&Refusal{Message: fmt.Sprintf(format, args...)})
}

// RefuseLimit is Refuse for arguments that pass a limit.
func RefuseLimit(format string, args ...any) {
	panic(&Refusal{Message: fmt.Sprintf(format, args...), PastLimit: true})
}

// Digits writes a number for a message, without an exponent unless it is extreme.
func Digits(value float64) string {
	if size := math.Abs(value); size >= 1e-6 && size < 1e21 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
