package uniformity_test

import (
	"testing"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typing"
	"example.com/weft/internal/shader/uniformity"
)

// The table of verdicts, one folder up, has the rules. These are the explanations.
func TestErrorsNameTheConditionAndWhatVaries(t *testing.T) {
	const header = `enable subgroups; var<workgroup> tile: u32;
fn wait(n: u32) { for (var i = 0u; i < n; i++) {
  storageBarrier(); } }
@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {
`
	const barrier = " must only be called from uniform control flow, where all of a workgroup arrives together; but the condition on line "
	for body, want := range map[string]string{
		"if id.x > 9 { return; }\nworkgroupBarrier();": "6:1: 'workgroupBarrier'" + barrier +
			"5 depends on 'global_invocation_id', which differs between invocations",
		"wait(tile);": "3:3: 'storageBarrier'" + barrier +
			"2 depends on 'tile', which other invocations can change; read it with workgroupUniformLoad",
		"_ = subgroupShuffleUp(1, id.x);": "5:5: the last argument of 'subgroupShuffleUp' must be uniform, the same for all of a subgroup; " +
			"but it depends on 'global_invocation_id', which differs between invocations",
	} {
		file, err := syntax.Parse(header+body+"}", syntax.Options{})
		if err != nil {
			t.Fatal(err)
		}
		module, err := typing.Check(file, typing.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if err := uniformity.Check(module); err == nil || err.Error() != want {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
