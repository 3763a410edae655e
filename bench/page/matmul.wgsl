// A hand-written product of square matrices whose side is a multiple of 128: a 128 × 128 tile a
// workgroup, 8 × 8 a thread, vec4 loads, and the next tile fetched while this one is multiplied.
@group(0) @binding(0) var<storage> a: array<vec4f>;
@group(0) @binding(1) var<storage> b: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> c: array<vec4f>;

const QUADS = SIDE / 4u;
var<workgroup> tileA: array<array<vec4f, 2>, 128>;
var<workgroup> tileB: array<array<vec4f, 32>, 8>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let x = local % 16u;
  let y = local / 16u;
  let fromA = (group.y * 128u + local / 2u) * QUADS + local % 2u;
  let fromB = local / 32u * QUADS + group.x * 32u + local % 32u;
  var left: array<vec4f, 8>;
  var right: array<vec4f, 8>;
  var nextA = a[fromA];
  var nextB = b[fromB];
  for (var k = 8u; k <= SIDE; k += 8u) {
    tileA[local / 2u][local % 2u] = nextA;
    tileB[local / 32u][local % 32u] = nextB;
    workgroupBarrier();
    nextA = a[fromA + k % SIDE / 4u];
    nextB = b[fromB + k % SIDE * QUADS];
    for (var half = 0u; half < 2u; half++) {
      for (var row = 0u; row < 8u; row++) {
        let quad = tileA[y + 16u * row][half];
        for (var i = 0u; i < 4u; i++) {
          left[row] += quad[i] * tileB[4u * half + i][x];
          right[row] += quad[i] * tileB[4u * half + i][x + 16u];
        }
      }
    }
    workgroupBarrier();
  }
  for (var row = 0u; row < 8u; row++) {
    let at = (group.y * 128u + y + 16u * row) * QUADS + group.x * 32u + x;
    c[at] = left[row];
    c[at + 16u] = right[row];
  }
}
