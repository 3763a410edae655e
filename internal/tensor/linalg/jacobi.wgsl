// Jacobi's method in blocks. Each row of `columns` has a column of rotation.wgsl's W, and then that of V.
// A workgroup takes two blocks of HALF columns. It finds their products, turns each column of one block
// against each of the other within that small matrix, and applies all of those rotations at once. In a
// sweep, each block meets every other, and in the first round its own columns meet too.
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

// Which of the workgroup's columns are turned against each other.
fn pairAt(round: u32, table: u32) -> vec2u {
  return select(vec2u(table, HALF + (table + round) % HALF), opponents(WIDTH, round, table), given.round == 0u);
}

// Columns past the matrix count as zero, and so are never turned.
fn columnOf(i: u32) -> u32 { return select(blocks.x, blocks.y, i >= HALF) * HALF + i % HALF; }

// The loads of those go to the workgroup's own first column, since another workgroup may be writing any other's.
fn startsOf(indices: vec4u) -> vec4u {
  return origin + select(vec4u(columnOf(0u)), indices, indices < vec4u(given.size)) * (2u * given.size);
}

fn gather(at: vec4u, inside: vec4<bool>) -> vec4f {
  return select(vec4f(), vec4f(columns[at.x], columns[at.y], columns[at.z], columns[at.w]), inside);
}

// The thread's quads of a tile's two sides.
fn fetchQuads(start: u32) -> mat2x4f {
  let column = vec4u(columnOf(thread / QUADS));
  let k = start + thread % QUADS + QUADS * vec4u(0u, 1u, 2u, 3u);
  let at = startsOf(column) + min(k, vec4u(given.size - 1u));
  let inside = max(column, k) < vec4u(given.size);
  return mat2x4f(gather(at + select(0u, given.size, SYMMETRIC), inside), gather(at, inside));
}

fn findProducts() {
  let i = thread / HALF;
  let j = thread % HALF;
  var sums = vec4f();
  var next = fetchQuads(0u);
  for (var start = 0u; start < given.size; start += WIDTH) {
    tileLeft[thread / QUADS][thread % QUADS] = next[0];
    tileRight[thread / QUADS][thread % QUADS] = next[1];
    workgroupBarrier();
    next = fetchQuads(start + WIDTH);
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
  for (var round = 0u; round < select(HALF, WIDTH - 1u, given.round == 0u); round++) {
    let i = pairAt(round, thread / HALF);
    let j = pairAt(round, thread % HALF);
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

// A thread mixes one element of all the columns.
fn mixColumns() {
  for (var k = thread; k < 2u * given.size; k += THREADS) {
    var old: array<vec4f, QUADS>; // unroll
    for (var q = 0u; q < QUADS; q++) { // unroll
      let four = columnOf(4u * q) + vec4u(0u, 1u, 2u, 3u);
      old[q] = gather(startsOf(four) + k, four < vec4u(given.size));
    }
    for (var i = 0u; i < WIDTH; i++) {
      var sums = vec4f();
      for (var q = 0u; q < QUADS; q++) { // unroll
        sums = fma(tileLeft[i][q], old[q], sums);
      }
      if (columnOf(i) < given.size) { columns[startsOf(vec4u(columnOf(i))).x + k] = sums.x + sums.y + sums.z + sums.w; }
    }
  }
}

fn work(group: vec3u, local: u32) {
  thread = local;
  origin = group.y * given.size * 2u * given.size;
  blocks = opponents(given.blocks, given.round, group.x);
  let sweepsBefore = group.y * given.sweeps;
  if (local == 0u) { news = select(0x3f800000u, atomicLoad(&worst[sweepsBefore + max(given.begin, 1u) - 1u]), given.begin > 0u); }
  for (var sweep = given.begin; sweep < given.end; sweep++) {
    if (bitcast<f32>(workgroupUniformLoad(&news)) < SETTLED) { break; }
    findProducts();
    storageBarrier();
    sweepProducts();
    if (local == 0u) {
      news = atomicExchange(&strongest, 0u);
      atomicMax(&worst[sweepsBefore + sweep], news);
    }
    if (bitcast<f32>(workgroupUniformLoad(&news)) > NEGLIGIBLE) { mixColumns(); }
    storageBarrier();
  }
}
