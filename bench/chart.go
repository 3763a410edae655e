//go:build !js

package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

var (
	peers   = []string{"jax-js", "TF.js", "onnxruntime-web", "onnxruntime-web" + captured}
	colours = map[string]string{plain: "#d9822b", recorded: "#2a7ab0"}
)

// chart draws Weft's speed over the fastest peer's, on a logarithmic scale, for each row that has both.
func (r results) chart() string {
	const (
		width, top          = 1000, 70
		barHeight, rowGap   = 13, 7
		labelsEnd           = 390
		parity, perDecade   = 500, 100
		baseline, labelsGap = 11, 5
	)
	var bars strings.Builder
	y := top
	for _, row := range r.Rows {
		peer := row.best(peers...)
		if !peer.succeeded() || !row.best(plain, recorded).succeeded() {
			continue
		}
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labelsEnd, y+baseline, html.EscapeString(row.Name))
		for _, contender := range []string{plain, recorded} {
			own := row.Results[contender]
			if !own.succeeded() {
				continue
			}
			ratio := peer.Ms / own.Ms
			length := perDecade * math.Log10(ratio)
			fmt.Fprintf(&bars, `<rect x="%.0f" y="%d" width="%.0f" height="%d" fill="%s"/>`,
				parity+min(length, 0), y, math.Abs(length), barHeight-1, colours[contender])
			fmt.Fprintf(&bars, "<text x=\"%.0f\" y=\"%d\">%s×</text>\n", parity+max(length, 0)+labelsGap, y+baseline, threeDigits(ratio))
			y += barHeight
		}
		y += rowGap
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
<text x="10" y="20" font-size="15">Weft's speed over the fastest of jax-js, TF.js and onnxruntime-web (logarithmic scale)</text>
<text x="10" y="38">%[3]s</text>
<text x="10" y="56"><tspan fill="%[8]s">■</tspan> plain <tspan fill="%[9]s">■</tspan> recorded</text>
<path d="M%[4]d %[5]dV%[6]d" stroke="#555"/>
%[7]s</svg>
`, width, y+10, html.EscapeString(r.Adapter+"; "+r.Browser), parity, top-4, y, &bars, colours[plain], colours[recorded])
}
