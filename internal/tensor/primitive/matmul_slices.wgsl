// For a product with too few tiles to keep a GPU busy. A workgroup computes one block of TILE_M × TILE_N,
// and its threads form SLICES teams, which take the shared axis in turns of 16 places. A thread keeps 4 × 4
// sums. At the end, the teams' sums are added in order.
//
// A thread fetches some quads a turn AHEAD, or else does so LOOPED, which is slower but far less to compile.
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

fn fetchLeft(batch: u32, top: u32, first: u32, at: Place) -> vec4f {
  let m = min(top + at.across, given.rows - 1u);
  let quad = first / 4u + at.along;
  if (A_BY_QUADS) {
    let k = min(quad, given.depth / 4u - 1u);
    return vec4f(loadA(batch, m, k, 0u), loadA(batch, m, k, 1u), loadA(batch, m, k, 2u), loadA(batch, m, k, 3u));
  }
  let k = min(4u * quad + vec4u(0u, 1u, 2u, 3u), vec4u(given.depth - 1u));
  return vec4f(loadA(batch, m, k.x, 0u), loadA(batch, m, k.y, 0u), loadA(batch, m, k.z, 0u), loadA(batch, m, k.w, 0u));
}

fn fetchRight(batch: u32, left: u32, first: u32, at: Place) -> vec4f {
  return fetchB(batch, left, at.across, min(first + at.along, given.depth - 1u));
}

fn stageLeft(first: u32, at: Place, quad: vec4f) {
  let isInside = first + 4u * at.along + select(vec4u(0u, 1u, 2u, 3u), vec4u(), A_BY_QUADS) < vec4u(given.depth);
  tileA[at.along / 4u][at.across / THREADS_M][at.across % THREADS_M][at.along % 4u] = select(vec4f(), quad, isInside);
}

fn stageRight(first: u32, at: Place, quad: vec4f) {
  tileB[at.along / 16u][at.along % 16u][at.across] = select(vec4f(), quad, first + at.along < given.depth);
}

fn work(group: vec3u, local: u32) {
  let batch = group.z;
  let top = group.y * TILE_M;
  let left = group.x * TILE_N;
  let x = local % THREADS_N;
  let y = local / THREADS_N % THREADS_M;
  let slice = local / (THREADS_N * THREADS_M);

  var nextA: array<vec4f, AHEAD_A>; // unroll
  var nextB: array<vec4f, AHEAD_B>; // unroll
  for (var i = 0u; i < AHEAD_A; i++) { // unroll
    nextA[i] = fetchLeft(batch, top, 0u, placeA(local, i));
  }
  for (var i = 0u; i < AHEAD_B; i++) { // unroll
    nextB[i] = fetchRight(batch, left, 0u, placeB(local, i));
  }

  var sums: array<vec4f, 4>; // unroll
  for (var k = 0u; k < given.depth; k += TILE_K) {
    for (var i = 0u; i < AHEAD_A; i++) { // unroll
      stageLeft(k, placeA(local, i), nextA[i]);
    }
    for (var i = 0u; i < AHEAD_B; i++) { // unroll
      stageRight(k, placeB(local, i), nextB[i]);
    }
    for (var i = 0u; i < LOOPED_A; i++) { // keep
      stageLeft(k, placeA(local, i), fetchLeft(batch, top, k, placeA(local, i)));
    }
    for (var i = 0u; i < LOOPED_B; i++) { // keep
      stageRight(k, placeB(local, i), fetchRight(batch, left, k, placeB(local, i)));
    }
    workgroupBarrier();

    // The next turn's quads are on their way while these are multiplied.
    for (var i = 0u; i < AHEAD_A; i++) { // unroll
      nextA[i] = fetchLeft(batch, top, k + TILE_K, placeA(local, i));
    }
    for (var i = 0u; i < AHEAD_B; i++) { // unroll
      nextB[i] = fetchRight(batch, left, k + TILE_K, placeB(local, i));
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
