// The kernels that memory bounds. A row has WIDTH quads.
@group(0) @binding(0) var<storage> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> totals: array<f32>;
@group(0) @binding(3) var<storage> other: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> counts: array<atomic<u32>, 256>;

struct Ids {
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(global_invocation_id) global: vec3u,
  @builtin(local_invocation_index) local: u32,
}

var<workgroup> partial: array<f32, 256>;
var<workgroup> tile: array<array<vec4f, 17>, 64>;
var<workgroup> ownCounts: array<atomic<u32>, 256>;

const LOWEST = -3e38;

fn sumOf(v: vec4f) -> f32 { return v.x + v.y + v.z + v.w; }
fn maxOf(v: vec4f) -> f32 { return max(max(v.x, v.y), max(v.z, v.w)); }

// Gives every thread the workgroup's sum or maximum.
fn across(local: u32, value: f32, greatest: bool) -> f32 {
  workgroupBarrier();
  partial[local] = value;
  for (var half = 128u; half > 0u; half /= 2u) {
    workgroupBarrier();
    if (local < half) {
      partial[local] = select(partial[local] + partial[local + half], max(partial[local], partial[local + half]), greatest);
    }
  }
  workgroupBarrier();
  return partial[0];
}

@compute @workgroup_size(256)
fn copy(ids: Ids) { y[ids.global.x] = x[ids.global.x]; }

@compute @workgroup_size(256)
fn chain(ids: Ids) { y[ids.global.x] = tanh(abs(x[ids.global.x] * 2 + 1) - 0.5); }

@compute @workgroup_size(256)
fn sum(ids: Ids) {
  var own = vec4f();
  for (var at = ids.global.x; at < arrayLength(&x); at += 256 * ids.groups.x) { own += x[at]; }
  let total = across(ids.local, sumOf(own), false);
  if (ids.local == 0) { totals[ids.group.x] = total; }
}

@compute @workgroup_size(256)
fn greatest(ids: Ids) {
  var own = vec4f(LOWEST);
  for (var at = ids.global.x; at < arrayLength(&x); at += 256 * ids.groups.x) { own = max(own, x[at]); }
  let top = across(ids.local, maxOf(own), true);
  if (ids.local == 0) { totals[ids.group.x] = top; }
}

// The greatest of the threads' values, and its first place. An f32 holds a place below 2^24 exactly.
fn firstGreatest(local: u32, own: vec2f) -> vec2f {
  let top = across(local, own.x, true);
  return vec2f(top, -across(local, select(LOWEST, -own.y, own.x == top), true));
}

@compute @workgroup_size(256)
fn locate(ids: Ids) {
  var own = vec2f(LOWEST, 0);
  for (var at = ids.global.x; at < arrayLength(&x); at += 256 * ids.groups.x) {
    let v = x[at];
    let top = maxOf(v);
    let lane = select(select(select(3u, 2u, v.z == top), 1u, v.y == top), 0u, v.x == top);
    own = select(own, vec2f(top, f32(4 * at + lane)), top > own.x);
  }
  let found = firstGreatest(ids.local, own);
  if (ids.local == 0) { y[ids.group.x] = found.xyxy; }
}

@compute @workgroup_size(256)
fn mergePlaces(ids: Ids) {
  var own = vec2f(LOWEST, 0);
  for (var at = ids.local; at < arrayLength(&x); at += 256) {
    own = select(own, x[at].xy, x[at].x > own.x || (x[at].x == own.x && x[at].y < own.y));
  }
  let found = firstGreatest(ids.local, own);
  if (ids.local == 0) { totals[0] = found.y; }
}

fn rowSum(row: u32, local: u32) -> f32 {
  var own = vec4f();
  for (var at = local; at < WIDTH; at += 256) { own += x[row * WIDTH + at]; }
  return across(local, sumOf(own), false);
}

@compute @workgroup_size(256)
fn rowSums(ids: Ids) {
  let total = rowSum(ids.group.x, ids.local);
  if (ids.local == 0) { totals[ids.group.x] = total; }
}

@compute @workgroup_size(256)
fn matrixVector(ids: Ids) {
  var own = vec4f();
  for (var at = ids.local; at < WIDTH; at += 256) { own += x[ids.group.x * WIDTH + at] * other[at]; }
  let total = across(ids.local, sumOf(own), false);
  if (ids.local == 0) { totals[ids.group.x] = total; }
}

// Workgroup y leaves the sums of its share of the rows.
@compute @workgroup_size(32)
fn columnSums(ids: Ids) {
  var own = vec4f();
  for (var at = ids.group.y * WIDTH + ids.global.x; at < arrayLength(&x); at += ids.groups.y * WIDTH) { own += x[at]; }
  y[ids.group.y * WIDTH + ids.global.x] = own;
}

@compute @workgroup_size(256)
fn softmax(ids: Ids) {
  let row = ids.group.x * WIDTH;
  var own = vec4f(LOWEST);
  for (var at = ids.local; at < WIDTH; at += 256) { own = max(own, x[row + at]); }
  let top = across(ids.local, maxOf(own), true);
  own = vec4f();
  for (var at = ids.local; at < WIDTH; at += 256) { own += exp(x[row + at] - top); }
  let total = across(ids.local, sumOf(own), false);
  for (var at = ids.local; at < WIDTH; at += 256) { y[row + at] = exp(x[row + at] - top) / total; }
}

@compute @workgroup_size(256)
fn layerNorm(ids: Ids) {
  let row = ids.group.x * WIDTH;
  let mean = rowSum(ids.group.x, ids.local) / f32(4 * WIDTH);
  var own = 0.0;
  for (var at = ids.local; at < WIDTH; at += 256) { own += dot(x[row + at] - mean, x[row + at] - mean); }
  let scale = inverseSqrt(across(ids.local, own, false) / f32(4 * WIDTH) + 1e-5);
  for (var at = ids.local; at < WIDTH; at += 256) { y[row + at] = (x[row + at] - mean) * scale; }
}

// A thread turns a block of 4 × 4, and the workgroup one of 64 × 64.
@compute @workgroup_size(256)
fn turn(ids: Ids) {
  let own = vec2u(ids.local % 16, ids.local / 16);
  let at = (ids.group.y * 64 + own.y * 4) * WIDTH + ids.group.x * 16 + own.x;
  let block = transpose(mat4x4f(x[at], x[at + WIDTH], x[at + 2 * WIDTH], x[at + 3 * WIDTH]));
  for (var i = 0u; i < 4; i++) { tile[i * 16 + own.x][own.y] = block[i]; }
  workgroupBarrier();
  for (var i = 0u; i < 4; i++) {
    y[(ids.group.x * 64 + own.y * 4 + i) * WIDTH + ids.group.y * 16 + own.x] = tile[i * 16 + own.y][own.x];
  }
}

// Running sums, once rowSums has left its totals. WIDTH is a multiple of 256.
@compute @workgroup_size(256)
fn scan(ids: Ids) {
  var earlier = 0.0;
  for (var row = ids.local; row < ids.group.x; row += 256) { earlier += totals[row]; }
  var carry = across(ids.local, earlier, false);
  for (var first = 0u; first < WIDTH; first += 256) {
    let at = ids.group.x * WIDTH + first + ids.local;
    let v = x[at];
    var own = sumOf(v);
    for (var gap = 1u; gap <= 256; gap *= 2) {
      workgroupBarrier();
      partial[ids.local] = own;
      workgroupBarrier();
      if (ids.local >= gap) { own += partial[ids.local - gap]; }
    }
    y[at] = carry + own - vec4f(v.y + v.z + v.w, v.z + v.w, v.w, 0);
    carry += partial[255];
  }
}

@compute @workgroup_size(256)
fn clearCounts(ids: Ids) { atomicStore(&counts[ids.local], 0); }

@compute @workgroup_size(256)
fn histogram(ids: Ids) {
  for (var at = ids.global.x; at < arrayLength(&x); at += 256 * ids.groups.x) {
    let bins = vec4u(x[at]);
    for (var i = 0; i < 4; i++) { atomicAdd(&ownCounts[bins[i]], 1); }
  }
  workgroupBarrier();
  atomicAdd(&counts[ids.local], atomicLoad(&ownCounts[ids.local]));
}
