// A workgroup computes TILES blocks of TILE_M × TILE_N side by side, over span elements of the shared
// axis. A thread keeps QUADS_M × QUADS_N blocks of 4 × 4 in registers. Whatever the tile, each result
// is summed in order of k, so every variant gives the same bits.
//
// matmul_quads.wgsl or matmul_singles.wgsl says which four columns make a quad.

const THREADS_M = TILE_M / (4u * QUADS_M);
const THREADS_N = TILE_N / (4u * QUADS_N);
const RUN_N = 8u - 4u * u32(THREADS_N < 8u);
const RUN_M = 32u / RUN_N;
// One quad of padding keeps a store down a column off a single bank.
const PITCH_A = TILE_M / 4u + u32(A_ALONG_K);
const PITCH_B = TILE_N / 4u + u32(B_ALONG_K);

// Nested arrays, so that a compiler's bounds checks fall on indices that do not change in the loop.
var<workgroup> tileA: array<array<array<vec4f, PITCH_A>, TILE_K>, BUFFERS>;
var<workgroup> tileB: array<array<array<vec4f, PITCH_B>, TILE_K>, BUFFERS>;

// The k and the quad that a thread fetches, chosen so that neighbouring threads read neighbouring memory.
fn place(at: u32, quads: u32, alongK: bool) -> vec2u {
  return select(vec2u(at / quads, at % quads), vec2u(at % TILE_K, at / TILE_K), alongK);
}

// A quad's four rows lie a quarter of a tile apart, which keeps global accesses coalesced.
fn fetchA(batch: u32, top: u32, quad: u32, k: u32) -> vec4f {
  let m = min(top + quad + vec4u(0u, 1u, 2u, 3u) * (TILE_M / 4u), vec4u(given.rows - 1u));
  return vec4f(loadA(batch, m.x, k), loadA(batch, m.y, k), loadA(batch, m.z, k), loadA(batch, m.w, k));
}

fn work(group: vec3u, local: u32) {
  let batch = group.z % given.batches;
  let begin = group.z / given.batches * given.span;
  let end = min(begin + given.span, given.depth);
  let top = group.y * TILE_M;
  // Each run of 32 threads covers 8 × 4 blocks or 4 × 8, which needs the fewest distinct quads.
  let x = local % RUN_N + local / 32u % (THREADS_N / RUN_N) * RUN_N;
  let y = local / RUN_N % RUN_M + local / (RUN_M * THREADS_N) * RUN_M;

  var nextA: array<vec4f, FETCHES_A>; // unroll
  var nextB: array<vec4f, FETCHES_B>; // unroll
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let at = place(local + i * THREADS, TILE_M / 4u, A_ALONG_K);
    nextA[i] = fetchA(batch, top, at.y, min(begin + at.x, end - 1u));
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let at = place(local + i * THREADS, TILE_N / 4u, B_ALONG_K);
    nextB[i] = fetchB(batch, group.x * TILES * TILE_N, at.y, min(begin + at.x, end - 1u));
  }

  var side = 0u;
  for (var tile = 0u; tile < TILES; tile++) {
    let left = (group.x * TILES + tile) * TILE_N;
    var sums: array<array<array<vec4f, QUADS_N>, 4>, QUADS_M>; // unroll
    for (var k = begin; k < end; k += TILE_K) {
      for (var i = 0u; i < FETCHES_A; i++) { // unroll
        let at = place(local + i * THREADS, TILE_M / 4u, A_ALONG_K);
        tileA[side][at.x][at.y] = select(vec4f(), nextA[i], k + at.x < end);
      }
      for (var i = 0u; i < FETCHES_B; i++) { // unroll
        let at = place(local + i * THREADS, TILE_N / 4u, B_ALONG_K);
        tileB[side][at.x][at.y] = select(vec4f(), nextB[i], k + at.x < end);
      }
      workgroupBarrier();

      // The next slice, which may be the next block's first, is on its way while this one is multiplied.
      let wraps = (TILES > 1u) & (k + TILE_K >= end);
      let nextK = select(k + TILE_K, begin, wraps);
      for (var i = 0u; i < FETCHES_A; i++) { // unroll
        let at = place(local + i * THREADS, TILE_M / 4u, A_ALONG_K);
        nextA[i] = fetchA(batch, top, at.y, min(nextK + at.x, end - 1u));
      }
      for (var i = 0u; i < FETCHES_B; i++) { // unroll
        let at = place(local + i * THREADS, TILE_N / 4u, B_ALONG_K);
        nextB[i] = fetchB(batch, select(left, left + TILE_N, wraps), at.y, min(nextK + at.x, end - 1u));
      }
      for (var turn = 0u; turn < STEP_TURNS; turn++) { // keep
        let first = turn * STEPS_A_TURN;
        for (var step = 0u; step < STEPS_A_TURN; step++) { // unroll
          var quadsB: array<vec4f, QUADS_N>; // unroll
          for (var n = 0u; n < QUADS_N; n++) { // unroll
            quadsB[n] = tileB[side][first + step][x + n * THREADS_N];
          }
          for (var m = 0u; m < QUADS_M; m++) { // unroll
            let a = tileA[side][first + step][y + m * THREADS_M];
            for (var i = 0u; i < 4u; i++) { // unroll
              for (var n = 0u; n < QUADS_N; n++) { // unroll
                sums[m][i][n] = fma(vec4f(a[i]), quadsB[n], sums[m][i][n]);
              }
            }
          }
        }
      }
      if (BUFFERS == 1u) { workgroupBarrier(); }
      side = (side + 1u) % BUFFERS;
    }

    // A block's four rows are stored at once, or else one a turn, after which the next moves into its
    // registers. That leaves a quarter of the stores to compile.
    for (var turn = 0u; turn < ROW_TURNS; turn++) { // keep
      for (var m = 0u; m < QUADS_M; m++) { // unroll
        for (var i = 0u; i < ROWS_A_TURN; i++) { // unroll
          let row = top + y + m * THREADS_M + (turn + i) * (TILE_M / 4u);
          for (var n = 0u; n < QUADS_N; n++) { // unroll
            storeQuad(group.z, row, left, x + n * THREADS_N, sums[m][i][n]);
          }
        }
        for (var n = 0u; n < QUADS_N; n++) { // unroll
          sums[m][0u][n] = sums[m][1u][n];
          sums[m][1u][n] = sums[m][2u][n];
          sums[m][2u][n] = sums[m][3u][n];
        }
      }
    }
  }
}
