// A bitonic sort of keys of the type Key. Steps within 512 keys are taken in workgroup memory.
@group(0) @binding(0) var<storage> unsorted: array<Key>;
@group(0) @binding(1) var<storage, read_write> keys: array<Key>;
@group(0) @binding(2) var<storage> stage: Stage;

struct Stage { run: u32, gap: u32 }

var<workgroup> tile: array<Key, 512>;

fn lowerOf(pair: u32, gap: u32) -> u32 { return 2 * pair - (pair & (gap - 1)); }

fn ordered(a: Key, b: Key, rising: bool) -> vec2<Key> { return select(vec2(b, a), vec2(a, b), (a < b) == rising); }

fn mergeTile(first: u32, local: u32, run: u32) {
  for (var gap = min(run / 2, 256); gap > 0; gap /= 2) {
    workgroupBarrier();
    let at = lowerOf(local, gap);
    let pair = ordered(tile[at], tile[at + gap], ((first + at) & run) == 0);
    tile[at] = pair.x;
    tile[at + gap] = pair.y;
  }
}

fn storeTile(first: u32, local: u32) {
  workgroupBarrier();
  keys[first + local] = tile[local];
  keys[first + local + 256] = tile[local + 256];
}

@compute @workgroup_size(256)
fn start(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  tile[local] = unsorted[group.x * 512 + local];
  tile[local + 256] = unsorted[group.x * 512 + local + 256];
  for (var run = 2u; run <= 512; run *= 2) { mergeTile(group.x * 512, local, run); }
  storeTile(group.x * 512, local);
}

@compute @workgroup_size(256)
fn far(@builtin(global_invocation_id) id: vec3u) {
  let at = lowerOf(id.x, stage.gap);
  let pair = ordered(keys[at], keys[at + stage.gap], (at & stage.run) == 0);
  keys[at] = pair.x;
  keys[at + stage.gap] = pair.y;
}

@compute @workgroup_size(256)
fn near(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  tile[local] = keys[group.x * 512 + local];
  tile[local + 256] = keys[group.x * 512 + local + 256];
  mergeTile(group.x * 512, local, stage.run);
  storeTile(group.x * 512, local);
}
