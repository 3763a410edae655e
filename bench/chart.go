//go:build !js

package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// chart draws Weft's speed over the faster peer's, on a logarithmic scale, for each row that has both.
func (r results) chart() string {
	const (
		rowHeight, top, parity, perDecade = 20, 50, 350, 105
		width                             = 900
	)
	var bars strings.Builder
	y := top
	for _, row := range r.Rows {
		own, peer := row.Results["Weft"].Ms, math.Inf(1)
		for _, name := range []string{"jax-js", "TF.js"} {
			if ms := row.Results[name].Ms; ms > 0 {
				peer = min(peer, ms)
			}
		}
		if own == 0 || math.IsInf(peer, 1) {
			continue
		}
		length, colour := perDecade*math.Log10(peer/own), "#2a7ab0"
		if length < 0 {
			colour = "#c8502c"
		}
		fmt.Fprintf(&bars, `<text x="290" y="%d" text-anchor="end">%s</text>`, y+12, html.EscapeString(row.Name))
		fmt.Fprintf(&bars, `<rect x="%.0f" y="%d" width="%.0f" height="15" fill="%s"/>`, parity+min(length, 0), y, math.Abs(length), colour)
		fmt.Fprintf(&bars, "<text x=\"%.0f\" y=\"%d\">%s×</text>\n", parity+max(length, 0)+5, y+12, threeDigits(peer/own))
		y += rowHeight
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
<text x="10" y="20" font-size="15">Weft's speed over the faster of jax-js and TF.js (logarithmic scale)</text>
<text x="10" y="38">%[3]s</text>
<path d="M%[4]d %[5]dV%[6]d" stroke="#555"/>
%[7]s</svg>
`, width, y+10, html.EscapeString(r.Adapter+"; "+r.Browser), parity, top-4, y, &bars)
}
