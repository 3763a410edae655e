// For a product with too few tiles to keep a GPU busy. A workgroup computes one block of TILE_M × TILE_N,
// and its threads form SLICES teams, which take the shared axis in turns of 16 places. A thread keeps 4 × 4
// sums. At the end, the teams' sums are added in order.
//
// matmul_quads.wgsl or matmul_singles.wgsl says which four columns make a quad.

const TILE_K = 16u * SLICES;
const THREADS_M = TILE_M / 4u;
const THREADS_N = TILE_N / 4u;

// A quad of the left side is four places of one row. A fifth keeps neighbouring rows off each other's banks.
var<workgroup> tileA: array<array<array<array<vec4f, 5>, THREADS_M>, 4>, SLICES>;
var<workgroup> tileB: array<array<array<vec4f, THREADS_N>, 16>, SLICES>;

// What a thread fetches, chosen so that neighbouring threads read neighbouring memory.
struct Place { along: u32, across: u32 }

fn place(at: u32, length: u32, width: u32, alongK: bool) -> Place {
  return Place(select(at / width, at % length, alongK), select(at % width, at / length, alongK));
}

fn placeA(local: u32, i: u32) -> Place { return place(local + i * THREADS, TILE_K / 4u, TILE_M, A_ALONG_K); }
fn placeB(local: u32, i: u32) -> Place { return place(local + i * THREADS, TILE_K, THREADS_N, B_ALONG_K); }

fn fetchA(batch: u32, row: u32, quad: u32) -> vec4f {
  let m = min(row, given.rows - 1u);
  if (A_BY_QUADS) {
    let k = min(quad, given.depth / 4u - 1u);
    return vec4f(loadA(batch, m, k, 0u), loadA(batch, m, k, 1u), loadA(batch, m, k, 2u), loadA(batch, m, k, 3u));
  }
  let k = min(4u * quad + vec4u(0u, 1u, 2u, 3u), vec4u(given.depth - 1u));
  return vec4f(loadA(batch, m, k.x, 0u), loadA(batch, m, k.y, 0u), loadA(batch, m, k.z, 0u), loadA(batch, m, k.w, 0u));
}

fn isInside(first: u32) -> vec4<bool> {
  return first + select(vec4u(0u, 1u, 2u, 3u), vec4u(), A_BY_QUADS) < vec4u(given.depth);
}

fn work(group: vec3u, local: u32) {
  let batch = group.z;
  let top = group.y * TILE_M;
  let left = group.x * TILE_N;
  let x = local % THREADS_N;
  let y = local / THREADS_N % THREADS_M;
  let slice = local / (THREADS_N * THREADS_M);

  var nextA: array<vec4f, FETCHES_A>; // unroll
  var nextB: array<vec4f, FETCHES_B>; // unroll
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let at = placeA(local, i);
    nextA[i] = fetchA(batch, top + at.across, at.along);
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let at = placeB(local, i);
    nextB[i] = fetchB(batch, left, at.across, min(at.along, given.depth - 1u));
  }

  var sums: array<vec4f, 4>; // unroll
  for (var k = 0u; k < given.depth; k += TILE_K) {
    for (var i = 0u; i < FETCHES_A; i++) { // unroll
      let at = placeA(local, i);
      let quad = select(vec4f(), nextA[i], isInside(k + 4u * at.along));
      tileA[at.along / 4u][at.across / THREADS_M][at.across % THREADS_M][at.along % 4u] = quad;
    }
    for (var i = 0u; i < FETCHES_B; i++) { // unroll
      let at = placeB(local, i);
      tileB[at.along / 16u][at.along % 16u][at.across] = select(vec4f(), nextB[i], k + at.along < given.depth);
    }
    workgroupBarrier();

    // The next turn's quads are on their way while these are multiplied.
    for (var i = 0u; i < FETCHES_A; i++) { // unroll
      let at = placeA(local, i);
      nextA[i] = fetchA(batch, top + at.across, (k + TILE_K) / 4u + at.along);
    }
    for (var i = 0u; i < FETCHES_B; i++) { // unroll
      let at = placeB(local, i);
      nextB[i] = fetchB(batch, left, at.across, min(k + TILE_K + at.along, given.depth - 1u));
    }
    for (var turn = 0u; turn < STEP_TURNS; turn++) { // keep
      for (var step = 0u; step < STEPS_A_TURN; step++) { // unroll
        let quad = turn + step;
        let b = mat4x4f(tileB[slice][4u * quad][x], tileB[slice][4u * quad + 1u][x], tileB[slice][4u * quad + 2u][x], tileB[slice][4u * quad + 3u][x]);
        for (var i = 0u; i < 4u; i++) { // unroll
          let a = tileA[slice][i][y][quad];
          sums[i] = fma(vec4f(a.w), b[3], fma(vec4f(a.z), b[2], fma(vec4f(a.y), b[1], fma(vec4f(a.x), b[0], sums[i]))));
        }
      }
    }
    workgroupBarrier();
  }

  // The sums pass through tileB, a band of 16 rows at a time. Then neighbouring threads have neighbouring quads.
  var totals: array<vec4f, STORES>; // unroll
  for (var band = 0u; band < BANDS; band++) { // unroll
    if (band > 0u) { workgroupBarrier(); }
    for (var i = 0u; i < 4u; i++) { // unroll
      if (i * THREADS_M / 16u == band) { tileB[slice][i * THREADS_M % 16u + y][x] = sums[i]; }
    }
    workgroupBarrier();
    for (var i = 0u; i < STORES; i++) { // unroll
      let row = (local + i * THREADS) / THREADS_N;
      if (row / 16u == band) {
        for (var team = 0u; team < SLICES; team++) { // unroll
          totals[i] += tileB[team][row % 16u][x];
        }
      }
    }
  }
  for (var i = 0u; i < STORES; i++) { // unroll
    let row = (local + i * THREADS) / THREADS_N;
    if (row < TILE_M) { storeQuad(batch, top + row, left, x, totals[i]); }
  }
}
