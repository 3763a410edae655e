// A product of f16 matrices on tensor cores, with f32 sums. A workgroup computes TILE_M × TILE_N over
// span elements of the shared axis, and each of its subgroups FRAGMENTS_M × FRAGMENTS_N matrices of
// SIDE × SIDE. Every variant sums in the same order.
//
// A slice of an input is staged as it lies in memory: in lines of octets, along the shared axis or across
// it. One octet of padding keeps a fragment's lines on different banks. What one subgroup needs of an input
// is a block of its own, so that a fragment's place is a constant, and needs no check of bounds.

alias Sums = subgroup_matrix_result<f32, SIDE, SIDE>;

const BLOCK_M = FRAGMENTS_M * SIDE;
const BLOCK_N = FRAGMENTS_N * SIDE;
const LINE_A = select(TILE_M, TILE_K, A_ALONG_K) / 8u;
const LINE_B = select(TILE_N, TILE_K, B_ALONG_K) / 8u;
const PITCH_A = select(BLOCK_M, TILE_K, A_ALONG_K) / 8u + 1u;
const PITCH_B = select(BLOCK_N, TILE_K, B_ALONG_K) / 8u + 1u;
const BLOCKS_A = TILE_M / BLOCK_M;
const BLOCKS_B = TILE_N / BLOCK_N;
// Results pass through the same memory, in rows of quads.
const QUADS = BLOCK_N / 4u;

var<workgroup> staged: array<array<vec4u, OCTETS>, BLOCKS>;

// The line and the octet of an input that is a slice's at-th, kept inside the input.
fn place(at: u32, line: u32, alongK: bool, first: u32, size: u32, k: u32, end: u32) -> vec2u {
  if (alongK) { return vec2u(min(first + at / line, size - 1u), min(k / 8u + at % line, (end - 1u) / 8u)); }
  return vec2u(min(k + at / line, end - 1u), min(first / 8u + at % line, (size - 1u) / 8u));
}

fn fetchA(batch: u32, at: u32, top: u32, k: u32, end: u32) -> vec4u {
  let source = place(at, LINE_A, A_ALONG_K, top, given.rows, k, end);
  return loadA(batch, source.x, source.y);
}

fn fetchB(batch: u32, at: u32, left: u32, k: u32, end: u32) -> vec4u {
  let source = place(at, LINE_B, B_ALONG_K, left, given.columns, k, end);
  return loadB(batch, source.x, source.y);
}

// Whether that octet lies before the end of the span.
fn counts(at: u32, line: u32, alongK: bool, k: u32, end: u32) -> bool {
  return WHOLE_SLICES | (k + select(at / line, at % line * 8u, alongK) < end);
}

// The block, and the place in that, of a slice's at-th octet.
fn stagedAt(at: u32, line: u32, alongK: bool, size: u32, pitch: u32) -> vec2u {
  if (alongK) { return vec2u(at / line / size, at / line % size * pitch + at % line); }
  return vec2u(at % line / (size / 8u), at / line * pitch + at % (size / 8u));
}

// Where in its block a fragment starts.
fn fragmentAt(across: u32, step: u32, alongK: bool, pitch: u32) -> u32 {
  return select(step * SIDE * pitch + across / 8u, across * pitch + step * SIDE / 8u, alongK);
}

@diagnostic(off, chromium.subgroup_matrix_uniformity)
fn work(group: vec3u, local: u32) {
  let batch = group.z % given.batches;
  let begin = group.z / given.batches * given.span;
  let end = min(begin + given.span, given.depth);
  let top = group.y * TILE_M;
  let left = group.x * TILE_N;
  let subgroup = subgroupBroadcastFirst(local) / LANES % (THREADS / LANES);
  let down = subgroup / BLOCKS_B;
  let across = subgroup % BLOCKS_B;

  // AHEAD slices are on their way from memory at all times, each in registers of its own. That gains more
  // than a second slice in workgroup memory does.
  var nextA: array<array<vec4u, FETCHES_A>, AHEAD>; // unroll
  var nextB: array<array<vec4u, FETCHES_B>, AHEAD>; // unroll
  for (var turn = 0u; turn < AHEAD; turn++) { // unroll
    for (var i = 0u; i < FETCHES_A; i++) { // unroll
      nextA[turn][i] = fetchA(batch, local + i * THREADS, top, begin + turn * TILE_K, end);
    }
    for (var i = 0u; i < FETCHES_B; i++) { // unroll
      nextB[turn][i] = fetchB(batch, local + i * THREADS, left, begin + turn * TILE_K, end);
    }
  }

  var sums: array<array<Sums, FRAGMENTS_N>, FRAGMENTS_M>; // unroll
  // Fragments are multiplied a step after they are taken, so there is work to do as soon as a barrier opens.
  // The first step multiplies zeros.
  var fragmentsA: array<FragmentA, FRAGMENTS_M>; // unroll
  var fragmentsB: array<FragmentB, FRAGMENTS_N>; // unroll
  for (var first = begin; first < end; first += AHEAD * TILE_K) {
    for (var turn = 0u; turn < AHEAD; turn++) { // unroll
      let k = first + turn * TILE_K;
      for (var i = 0u; i < FETCHES_A; i++) { // unroll
        let at = local + i * THREADS;
        let to = stagedAt(at, LINE_A, A_ALONG_K, BLOCK_M, PITCH_A);
        staged[to.x][to.y] = select(vec4u(), nextA[turn][i], counts(at, LINE_A, A_ALONG_K, k, end));
      }
      for (var i = 0u; i < FETCHES_B; i++) { // unroll
        let at = local + i * THREADS;
        let to = stagedAt(at, LINE_B, B_ALONG_K, BLOCK_N, PITCH_B);
        staged[BLOCKS_A + to.x][to.y] = select(vec4u(), nextB[turn][i], counts(at, LINE_B, B_ALONG_K, k, end));
      }
      workgroupBarrier();

      for (var i = 0u; i < FETCHES_A; i++) { // unroll
        nextA[turn][i] = fetchA(batch, local + i * THREADS, top, k + AHEAD * TILE_K, end);
      }
      for (var i = 0u; i < FETCHES_B; i++) { // unroll
        nextB[turn][i] = fetchB(batch, local + i * THREADS, left, k + AHEAD * TILE_K, end);
      }
      for (var step = 0u; step < STEPS; step++) { // unroll
        for (var m = 0u; m < FRAGMENTS_M; m++) { // unroll
          for (var n = 0u; n < FRAGMENTS_N; n++) { // unroll
            sums[m][n] = subgroupMatrixMultiplyAccumulate(fragmentsA[m], fragmentsB[n], sums[m][n]);
          }
        }
        for (var n = 0u; n < FRAGMENTS_N; n++) { // unroll
          fragmentsB[n] = takeB(BLOCKS_A + across, fragmentAt(n * SIDE, step, B_ALONG_K, PITCH_B));
        }
        for (var m = 0u; m < FRAGMENTS_M; m++) { // unroll
          fragmentsA[m] = takeA(down, fragmentAt(m * SIDE, step, A_ALONG_K, PITCH_A));
        }
      }
      workgroupBarrier();
    }
  }

  // The last step is still to be multiplied. No thread knows which sums it holds, so a row of fragments at a
  // time goes through workgroup memory.
  for (var m = 0u; m < FRAGMENTS_M; m++) { // unroll
    workgroupBarrier();
    for (var n = 0u; n < FRAGMENTS_N; n++) { // unroll
      sums[m][n] = subgroupMatrixMultiplyAccumulate(fragmentsA[m], fragmentsB[n], sums[m][n]);
      subgroupMatrixStore<row_major>(&staged[subgroup], n * SIDE / 4u, sums[m][n], QUADS + 1u);
    }
    workgroupBarrier();
    for (var at = local % LANES; at < SIDE * QUADS; at += LANES) {
      let row = top + down * BLOCK_M + m * SIDE + at / QUADS;
      let column = left + across * BLOCK_N + at % QUADS * 4u;
      let values = bitcast<vec4f>(staged[subgroup][at / QUADS * (QUADS + 1u) + at % QUADS]);
      if ((row < given.rows) & (column < given.columns)) { storeFour(group.z, row, column, values); }
    }
  }
}
