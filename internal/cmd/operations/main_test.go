//go:build !js

package main

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	face "example.com/weft/tensor"
)

const root = "../../../"

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(root + path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTheGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if !bytes.Equal(read(t, path), want) {
			t.Errorf("%s is out of date: run ./build.sh api", path)
		}
	}
}

func TestGoHasWhatIsWrittenByHand(t *testing.T) {
	listing := read(t, "api/go.txt")
	for _, o := range table {
		_, found := reflect.TypeFor[*face.Tensor]().MethodByName(o.goName)
		if !o.isMethod() {
			found = bytes.Contains(listing, []byte("\nfunc "+o.goName+"("))
		}
		if o.goByHand && !found {
			t.Errorf("package tensor lacks %s", o.goName)
		}
	}
}

func TestTheReferenceNamesEveryOperation(t *testing.T) {
	reference := string(read(t, "docs/reference.md"))
	for _, o := range table {
		name := o.name
		if o.owner == "random" || o.owner == "linalg" {
			name = o.owner + "." + name
		}
		if !strings.Contains(reference, "`"+name+"`") && !strings.Contains(reference, "`"+name+"(") {
			t.Errorf("docs/reference.md lacks %s", name)
		}
	}
}
