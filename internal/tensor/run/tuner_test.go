package run

import (
	"maps"
	"strings"
	"testing"
)

func FuzzStoredTuning(f *testing.F) {
	for _, lines := range []string{"", "3w5e11264sgsf 2\nb 0\n", "a -1\nb 99999999999999999999\n 3\nc\nd 1 2\n\x00 1", "a 1\r\n"} {
		f.Add(resultsHeader + lines)
	}
	f.Add("weft-tuning 2\na 1\n")
	f.Fuzz(func(t *testing.T, stored string) {
		first, second := newTuner(nil), newTuner(nil)
		first.InBackground(stored, func(saved string) { second.InBackground(saved, nil) })
		for key, variant := range first.results {
			if variant < 0 || !strings.HasPrefix(stored, resultsHeader) {
				t.Fatalf("%q was read as variant %d", key, variant)
			}
		}
		// Whatever was read, a new result must survive being saved with it.
		first.noteResult(&trial{choice: &choice{key: "new", mayReorder: true}}, 3)
		if second.results["new"] != 3 || !maps.Equal(first.results, second.results) {
			t.Fatalf("%v came back as %v", first.results, second.results)
		}
	})
}
