//go:build !js

package operator

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/operators.md")

func quoted(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func operatorTable() string {
	table := "| Family | Standard | `com.microsoft` |\n|---|---|---|\n"
	for _, f := range families() {
		var standard, theirs []string
		for _, o := range f.operators {
			if name, isTheirs := strings.CutPrefix(o.name, microsoft); isTheirs {
				theirs = append(theirs, name)
			} else {
				standard = append(standard, name)
			}
		}
		table += fmt.Sprintf("| %s | %s | %s |\n", f.title, strings.Join(standard, ", "), strings.Join(theirs, ", "))
	}
	return table
}

func fixedAttributeTable() string {
	table := "| Operator | Only with |\n|---|---|\n"
	for _, f := range families() {
		for _, o := range f.operators {
			var fixed []string
			for _, rule := range o.rules() {
				if rule.values != "" && rule.values != "type" && !strings.Contains(rule.values, "|") {
					fixed = append(fixed, rule.name+" = "+rule.values)
				}
			}
			if fixed != nil {
				table += fmt.Sprintf("| %s | %s |\n", o.name, quoted(fixed))
			}
		}
	}
	return table
}

func TestTheManualListsTheOperators(t *testing.T) {
	const path = "../../../docs/operators.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := string(page)
	for _, table := range []string{operatorTable(), fixedAttributeTable()} {
		heading, _, _ := strings.Cut(table, "\n")
		old := regexp.MustCompile(regexp.QuoteMeta(heading) + `\n(\|.*\n)*`)
		if !old.MatchString(want) {
			t.Fatalf("the page has no table headed %s", heading)
		}
		want = old.ReplaceAllLiteralString(want, table)
	}
	if !strings.Contains(want, fmt.Sprintf("opsets 7 to %d", newestOpset)) {
		t.Errorf("the page does not say that the newest opset is %d", newestOpset)
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o600)
	}
	if err != nil || !*update && want != string(page) {
		t.Errorf("the page is out of date: run go test ./internal/onnx/operator -run Manual -update (%v)", err)
	}
}
