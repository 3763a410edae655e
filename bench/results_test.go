//go:build !js

package main

import (
	"strings"
	"testing"
)

func TestReportsTakeTheBestPeerThatSucceeded(t *testing.T) {
	const peer = "onnxruntime-web"
	r := results{
		Contenders: []string{plain, recorded, peer, peer + captured},
		Rows: []row{
			{Name: "capture wins", Results: map[string]cell{plain: {Ms: 8}, recorded: {Ms: 2}, peer: {Ms: 6}, peer + captured: {Ms: 4}}},
			{Name: "capture is wrong", Results: map[string]cell{plain: {Ms: 2}, peer: {Ms: 6}, peer + captured: {Ms: 1, Error: "differs"}}},
			{Name: "Weft hangs", Results: map[string]cell{plain: {Error: "no answer"}, peer: {Ms: 6}}},
			{Name: "cold", Contenders: []string{peer}, Results: map[string]cell{peer: {Details: map[string]any{"gpuBytes": 5e6, "downloadBytes": 27e6}}}},
		},
	}
	for _, want := range []string{
		"| cold | onnxruntime-web | 5 MB | 27 MB |\n",
		"| Work | Weft, plain | Weft, recorded | onnxruntime-web |\n",
		"| capture wins | 8 ms | 2 ms | 4 ms |\n",
		"| capture is wrong | 2 ms |  | 6 ms |\n",
		"| Weft hangs | failed |  | 6 ms |\n",
	} {
		if !strings.Contains(r.table(), want) {
			t.Errorf("the table lacks %q:\n%s", want, r.table())
		}
	}
	for _, want := range []string{">0.5×<", ">2×<", ">3×<"} {
		if !strings.Contains(r.chart(), want) {
			t.Errorf("the chart lacks %q:\n%s", want, r.chart())
		}
	}
	if strings.Contains(r.chart(), "Weft hangs") || r.weftFailures() == nil {
		t.Error("Weft's failure was charted, or not reported")
	}
}
