// A workgroup computes a TILE_M × TILE_N block of one product, over span elements of the shared axis.
// A thread keeps QUADS_M × QUADS_N blocks of 4 × 4 in registers. Whatever the tile, each result is
// summed in order of k, so every variant gives the same bits.
struct Sizes { rows: u32, columns: u32, depth: u32, span: u32, batches: u32 }

const THREADS_M = TILE_M / (4u * QUADS_M);
const THREADS_N = TILE_N / (4u * QUADS_N);
// One quad of padding keeps a store down a column off a single bank.
const PITCH_A = TILE_M / 4u + 1u;
const PITCH_B = TILE_N / 4u + 1u;
const SUMS = 4u * QUADS_M * QUADS_N;

// Nested arrays, so that a compiler's bounds checks fall on indices that do not change in the loop.
var<workgroup> tileA: array<array<array<vec4f, PITCH_A>, TILE_K>, BUFFERS>;
var<workgroup> tileB: array<array<array<vec4f, PITCH_B>, TILE_K>, BUFFERS>;

// The k and the quad that a thread fetches, chosen so that neighbouring threads read neighbouring memory.
fn place(at: u32, quads: u32, alongK: bool) -> vec2u {
  return select(vec2u(at / quads, at % quads), vec2u(at % TILE_K, at / TILE_K), alongK);
}

// A quad's four rows or columns lie a quarter of a tile apart, which keeps global accesses coalesced.
fn fetchA(batch: u32, top: u32, k: u32, end: u32) -> vec4f {
  let m = min(top + vec4u(0u, 1u, 2u, 3u) * (TILE_M / 4u), vec4u(sizes.rows - 1u));
  let at = min(k, end - 1u);
  return vec4f(loadA(batch, m.x, at), loadA(batch, m.y, at), loadA(batch, m.z, at), loadA(batch, m.w, at));
}

fn fetchB(batch: u32, left: u32, k: u32, end: u32) -> vec4f {
  let n = min(left + vec4u(0u, 1u, 2u, 3u) * (TILE_N / 4u), vec4u(sizes.columns - 1u));
  let at = min(k, end - 1u);
  return vec4f(loadB(batch, at, n.x), loadB(batch, at, n.y), loadB(batch, at, n.z), loadB(batch, at, n.w));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let batch = group.z % sizes.batches;
  let begin = group.z / sizes.batches * sizes.span;
  let end = min(begin + sizes.span, sizes.depth);
  let top = group.y * TILE_M;
  let left = group.x * TILE_N;
  // Each run of 32 threads covers 8 × 4 blocks, which needs the fewest distinct quads.
  let x = local % 8u + local / 32u % (THREADS_N / 8u) * 8u;
  let y = local / 8u % 4u + local / (4u * THREADS_N) * 4u;

  var sums: array<vec4f, SUMS>;
  var nextA: array<vec4f, FETCHES_A>;
  var nextB: array<vec4f, FETCHES_B>;
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let at = place(local + i * THREADS, TILE_M / 4u, A_ALONG_K == 1u);
    nextA[i] = fetchA(batch, top + at.y, begin + at.x, end);
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let at = place(local + i * THREADS, TILE_N / 4u, B_ALONG_K == 1u);
    nextB[i] = fetchB(batch, left + at.y, begin + at.x, end);
  }

  var side = 0u;
  for (var k = begin; k < end; k += TILE_K) {
    for (var i = 0u; i < FETCHES_A; i++) { // unroll
      let at = place(local + i * THREADS, TILE_M / 4u, A_ALONG_K == 1u);
      tileA[side][at.x][at.y] = select(vec4f(), nextA[i], k + at.x < end);
    }
    for (var i = 0u; i < FETCHES_B; i++) { // unroll
      let at = place(local + i * THREADS, TILE_N / 4u, B_ALONG_K == 1u);
      tileB[side][at.x][at.y] = select(vec4f(), nextB[i], k + at.x < end);
    }
    workgroupBarrier();

    // The next tile is on its way while this one is multiplied.
    for (var i = 0u; i < FETCHES_A; i++) { // unroll
      let at = place(local + i * THREADS, TILE_M / 4u, A_ALONG_K == 1u);
      nextA[i] = fetchA(batch, top + at.y, k + TILE_K + at.x, end);
    }
    for (var i = 0u; i < FETCHES_B; i++) { // unroll
      let at = place(local + i * THREADS, TILE_N / 4u, B_ALONG_K == 1u);
      nextB[i] = fetchB(batch, left + at.y, k + TILE_K + at.x, end);
    }
    for (var step = 0u; step < TILE_K; step++) { // unroll
      var b: array<vec4f, QUADS_N>;
      for (var n = 0u; n < QUADS_N; n++) { // unroll
        b[n] = tileB[side][step][x + n * THREADS_N];
      }
      for (var m = 0u; m < QUADS_M; m++) { // unroll
        let a = tileA[side][step][y + m * THREADS_M];
        for (var n = 0u; n < QUADS_N; n++) { // unroll
          let at = 4u * (m * QUADS_N + n);
          sums[at] = fma(a.xxxx, b[n], sums[at]);
          sums[at + 1u] = fma(a.yyyy, b[n], sums[at + 1u]);
          sums[at + 2u] = fma(a.zzzz, b[n], sums[at + 2u]);
          sums[at + 3u] = fma(a.wwww, b[n], sums[at + 3u]);
        }
      }
    }
    if (BUFFERS == 1u) { workgroupBarrier(); }
    side = (side + 1u) % BUFFERS;
  }

  for (var m = 0u; m < QUADS_M; m++) { // unroll
    for (var n = 0u; n < QUADS_N; n++) { // unroll
      for (var i = 0u; i < 4u; i++) { // unroll
        storeQuad(group.z, top + y + m * THREADS_M + i * (TILE_M / 4u), left + x + n * THREADS_N, sums[4u * (m * QUADS_N + n) + i]);
      }
    }
  }
}

fn storeQuad(batch: u32, row: u32, left: u32, quad: vec4f) {
  for (var i = 0u; i < 4u; i++) { // unroll
    let column = left + i * (TILE_N / 4u);
    if (row < sizes.rows && column < sizes.columns) { store(batch, row, column, quad[i]); }
  }
}
