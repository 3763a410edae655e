package syntax

import (
	"strconv"
	"strings"
)

func isHex(text string) bool { return strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") }

// numberLength returns the length of the literal that starts the text.
func numberLength(text string) int {
	n := 0
	accept := func(characters string) bool {
		found := n < len(text) && strings.IndexByte(characters, text[n]) >= 0
		if found {
			n++
		}
		return found
	}
	acceptAll := func(digit func(byte) bool) bool {
		start := n
		for n < len(text) && digit(text[n]) {
			n++
		}
		return n > start
	}
	digit, exponentMarks := isDigit, "eE"
	if isHex(text) {
		n, digit, exponentMarks = 2, isHexDigit, "pP"
	}
	acceptAll(digit)
	hasPoint := accept(".")
	acceptAll(digit)
	hasExponent := false
	if mark := n; accept(exponentMarks) {
		accept("+-")
		if hasExponent = acceptAll(isDigit); !hasExponent {
			n = mark
		}
	}
	switch {
	case hasExponent || hasPoint && !isHex(text):
		accept("fh")
	case !isHex(text):
		accept("fhiu")
	case !hasPoint:
		accept("iu")
	}
	return n
}

func parseNumber(text string, at Position) Expr {
	hex := isHex(text)
	digits, suffix := text, byte(0)
	hasExponent := strings.ContainsAny(text, "pP") || !hex && strings.ContainsAny(text, "eE")
	// Without an exponent, a last f in hexadecimal is a digit.
	if last := text[len(text)-1]; strings.IndexByte("iuh", last) >= 0 || last == 'f' && (!hex || hasExponent) {
		digits, suffix = text[:len(text)-1], last
	}
	whole := !hasExponent && !strings.Contains(text, ".")
	if whole && suffix != 'f' && suffix != 'h' {
		if !hex && len(digits) > 1 && digits[0] == '0' {
			fail(at, "the number %s cannot start with a zero", text)
		}
		value, err := strconv.ParseInt(digits, 0, 64)
		checkNumber(err, text, at)
		return &IntLiteral{at, value, suffix}
	}
	if hex && !hasExponent {
		digits += "p0"
	}
	value, err := strconv.ParseFloat(digits, 64)
	checkNumber(err, text, at)
	return &FloatLiteral{at, value, suffix, hex}
}

func checkNumber(err error, text string, at Position) {
	if err != nil {
		fail(at, "%s is not a number that fits in 64 bits", text)
	}
}
