// This should reverse the values, but it has a race: a thread may read
// its partner's place before the partner has written it. On a GPU it
// often looks right. "Check" finds the race on every run.
@group(0) @binding(0) var<storage> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> reversed: array<f32>;

var<workgroup> tile: array<f32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) i: u32) {
  tile[i] = values[i];
  // @print("stored", tile[i])

  // To mend it, take the slashes from the next line.
  // workgroupBarrier();
  reversed[i] = tile[7 - i];
}
