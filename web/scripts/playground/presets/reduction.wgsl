// Each workgroup adds up 64 values, in six rounds that halve the work.
@group(0) @binding(0) var<storage> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

// The threads of one workgroup share this memory.
var<workgroup> partial: array<f32, 64>;

@compute @workgroup_size(64)
fn main(
  @builtin(global_invocation_id) id: vec3u,
  @builtin(local_invocation_index) i: u32,
  @builtin(workgroup_id) group: vec3u,
) {
  partial[i] = values[id.x];
  for (var half = 32u; half > 0; half /= 2) {
    // Wait until every thread has written what this round reads.
    workgroupBarrier();
    if (i < half) {
      partial[i] += partial[i + half];
    }
  }
  if (i == 0) {
    sums[group.x] = partial[0];
  }
}
