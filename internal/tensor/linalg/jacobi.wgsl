// Jacobi's method in blocks. `w` and `v` hold the columns of rotation.wgsl's W and V, each as a row.
// A workgroup takes two blocks of HALF columns. It finds their products, sweeps once over that small
// matrix, and applies all of those rotations at once. In a sweep, each block meets every other.
//
// `worst` has the bits of the greatest coupling that each sweep met. Once that is small, later
// dispatches end at once.

const WIDTH = 4u * QUADS;
const HALF = WIDTH / 2u;
// Padding keeps the rows off a single bank.
const TILE_PITCH = QUADS + 1u;
const PITCH = WIDTH + 1u;

var<workgroup> tileLeft: array<array<vec4f, TILE_PITCH>, WIDTH>;
var<workgroup> tileRight: array<array<vec4f, TILE_PITCH>, WIDTH>;
var<workgroup> products: array<array<f32, PITCH>, WIDTH>;
// Row i says what column i becomes.
var<workgroup> mixture: array<array<f32, PITCH>, WIDTH>;
var<workgroup> rotations: array<vec2f, HALF>;
var<workgroup> strongest: atomic<u32>;
var<workgroup> news: u32;

var<private> thread: u32;
var<private> origin: u32;
var<private> blocks: vec2u;

// Who meets whom in a round of a tournament: the last player stays put, and the others go round.
fn opponents(players: u32, round: u32, table: u32) -> vec2u {
  let moving = players - 1u;
  let one = (round + table) % moving;
  let other = select((round + moving - table) % moving, moving, table == 0u);
  return vec2u(min(one, other), max(one, other));
}

// Columns past the matrix count as zero, and so are never turned.
fn columnOf(i: u32) -> u32 { return select(blocks.x, blocks.y, i >= HALF) * HALF + i % HALF; }

fn element(ofV: bool, i: u32, k: u32) -> f32 {
  let at = origin + min(columnOf(i), given.size - 1u) * given.size + min(k, given.size - 1u);
  var value: f32;
  if (ofV) { value = v[at]; } else { value = w[at]; }
  return select(0.0, value, max(columnOf(i), k) < given.size);
}

fn quad(ofV: bool, start: u32) -> vec4f {
  let i = thread / QUADS;
  let k = start + thread % QUADS;
  return vec4f(element(ofV, i, k), element(ofV, i, k + QUADS), element(ofV, i, k + 2u * QUADS), element(ofV, i, k + 3u * QUADS));
}

fn findProducts() {
  let i = thread / HALF;
  let j = thread % HALF;
  var sums = vec4f();
  var next = mat2x4f(quad(SYMMETRIC, 0u), quad(false, 0u));
  for (var start = 0u; start < given.size; start += WIDTH) {
    tileLeft[thread / QUADS][thread % QUADS] = next[0];
    tileRight[thread / QUADS][thread % QUADS] = next[1];
    workgroupBarrier();
    next = mat2x4f(quad(SYMMETRIC, start + WIDTH), quad(false, start + WIDTH));
    var ofTile = vec4f();
    for (var k = 0u; k < QUADS; k++) {
      let right = mat2x4f(tileRight[j][k], tileRight[j + HALF][k]);
      ofTile += vec4f(tileLeft[i][k] * right, tileLeft[i + HALF][k] * right);
    }
    sums += ofTile;
    workgroupBarrier();
  }
  for (var corner = 0u; corner < 4u; corner++) { // unroll
    let at = vec2u(i, j) + HALF * vec2u(corner / 2u, corner % 2u);
    products[at.x][at.y] = sums[corner];
    mixture[at.x][at.y] = f32(at.x == at.y);
  }
  workgroupBarrier();
}

// Turns the rows of a 2 × 2 block.
fn rowsRotated(block: vec4f, by: vec2f) -> vec4f {
  return vec4f(rotated(block, block.zwxy, by).xy, rotated(block, block.zwxy, -by).zw);
}

// In each round the products fall into blocks of 2 × 2, one to a thread.
fn sweepProducts() {
  var met = 0.0;
  for (var round = 0u; round < WIDTH - 1u; round++) {
    let i = opponents(WIDTH, round, thread / HALF);
    let j = opponents(WIDTH, round, thread % HALF);
    if (thread < HALF) {
      let both = 0.5 * (products[j.x][j.y] + products[j.y][j.x]);
      met = max(met, coupling(products[j.x][j.x], products[j.y][j.y], both));
      rotations[thread] = rotation(products[j.x][j.x], products[j.y][j.y], both);
    }
    workgroupBarrier();
    let by = rotations[thread / HALF];
    let block = vec4f(products[i.x][j.x], products[i.x][j.y], products[i.y][j.x], products[i.y][j.y]);
    let turned = rowsRotated(rowsRotated(block, by).xzyw, rotations[thread % HALF]);
    products[i.x][j.x] = turned.x;
    products[i.y][j.x] = turned.y;
    products[i.x][j.y] = turned.z;
    products[i.y][j.y] = turned.w;
    let k = thread % HALF;
    let mixed = rowsRotated(vec4f(mixture[i.x][k], mixture[i.x][k + HALF], mixture[i.y][k], mixture[i.y][k + HALF]), by);
    mixture[i.x][k] = mixed.x;
    mixture[i.x][k + HALF] = mixed.y;
    mixture[i.y][k] = mixed.z;
    mixture[i.y][k + HALF] = mixed.w;
    workgroupBarrier();
  }
  if (thread < HALF) { atomicMax(&strongest, bitcast<u32>(met)); }
  // As quads, the mixture takes a quarter of the loads.
  let i = thread / QUADS;
  let k = thread % QUADS * 4u;
  tileLeft[i][k / 4u] = vec4f(mixture[i][k], mixture[i][k + 1u], mixture[i][k + 2u], mixture[i][k + 3u]);
  workgroupBarrier();
}

// A thread mixes one element of all the columns, of w or of v.
fn mixColumns() {
  for (var job = thread; job < 2u * given.size; job += THREADS) {
    let ofV = job >= given.size;
    let k = job - select(0u, given.size, ofV);
    var old: array<vec4f, QUADS>; // unroll
    for (var q = 0u; q < QUADS; q++) { // unroll
      old[q] = vec4f(element(ofV, 4u * q, k), element(ofV, 4u * q + 1u, k), element(ofV, 4u * q + 2u, k), element(ofV, 4u * q + 3u, k));
    }
    for (var i = 0u; i < WIDTH; i++) {
      var sums = vec4f();
      for (var q = 0u; q < QUADS; q++) { // unroll
        sums = fma(tileLeft[i][q], old[q], sums);
      }
      let sum = sums.x + sums.y + sums.z + sums.w;
      let at = origin + columnOf(i) * given.size + k;
      if (columnOf(i) >= given.size) { break; }
      if (ofV) { v[at] = sum; } else { w[at] = sum; }
    }
  }
}

fn work(group: vec3u, local: u32) {
  thread = local;
  origin = group.y * given.size * given.size;
  blocks = opponents(given.blocks, given.round, group.x);
  let log = group.y * given.sweeps;
  if (local == 0u) { news = select(0x3f800000u, atomicLoad(&worst[log + max(given.begin, 1u) - 1u]), given.begin > 0u); }
  for (var sweep = given.begin; sweep < given.end; sweep++) {
    if (bitcast<f32>(workgroupUniformLoad(&news)) < SETTLED) { return; }
    findProducts();
    sweepProducts();
    if (local == 0u) {
      news = atomicExchange(&strongest, 0u);
      atomicMax(&worst[log + sweep], news);
    }
    if (bitcast<f32>(workgroupUniformLoad(&news)) > NEGLIGIBLE) { mixColumns(); }
    storageBarrier();
  }
}
