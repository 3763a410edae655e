// Running sums along long rows, in one pass. A workgroup takes a tile of QUADS quads a thread, and posts its
// total on a board. The last tile of each BLOCK also posts the block's total. What comes before a tile is the
// sum of the earlier tiles of its block and of the earlier blocks, always in one order, so timing changes no bit.
//
// GPUs start workgroups in order, but need not, and may never finish one that another waits for. So after LOOKS
// looks at the board, a workgroup does the late tile's posting itself, by the same instructions, and then starts
// its own again.
//
// Each row has given.notes notes on the board, for its tiles and then its blocks. Atomics are relaxed, so a note
// is two words, each with half of a total and a mark.

alias Quad = vec4<Sum>;

const POSTED = 0x10000u;
const TILE_QUADS = QUADS * THREADS;
const SKEWED_QUADS = TILE_QUADS + TILE_QUADS / 32u;

var<workgroup> quadSums: array<Sum, SKEWED_QUADS>;
// One more than the last tile whose posting is late, or 0.
var<workgroup> late: atomic<u32>;
var<workgroup> agreed: u32;

fn wordOf(row: u32, note: u32) -> u32 { return 2u * (row * given.notes + note); }

fn post(row: u32, note: u32, total: Sum) {
  atomicStore(&board[wordOf(row, note)], POSTED | (bitcast<u32>(total) & 0xffffu));
  atomicStore(&board[wordOf(row, note) + 1u], POSTED | (bitcast<u32>(total) >> 16u));
}

// Adds up the first few of the notes before a tile: those of the tiles in its block, and then those of the blocks.
fn sumOfNotes(row: u32, tile: u32, count: u32, looks: u32, local: u32) -> Sum {
  let rank = tile % BLOCK;
  var sum = Sum();
  for (var at = local; at < count; at += THREADS) {
    let note = select(given.tiles + at - rank, tile - rank + at, at < rank);
    var halves = vec2u();
    for (var look = 0u; (look < looks) & (min(halves.x, halves.y) == 0u); look++) {
      halves = vec2u(atomicLoad(&board[wordOf(row, note)]), atomicLoad(&board[wordOf(row, note) + 1u]));
    }
    if (min(halves.x, halves.y) == 0u) { atomicMax(&late, select((at - rank + 1u) * BLOCK, note + 1u, at < rank)); }
    sum += bitcast<Sum>((halves.x & 0xffffu) | (halves.y << 16u));
  }
  return scanThreads(local, sum).total;
}

// The place in the row of a tile's quad. One past the end is the last.
fn placeOf(quad: u32) -> u32 {
  let inside = min(quad, given.quads - 1u);
  return select(inside, given.quads - 1u - inside, REVERSE);
}

fn inOrder(values: Quad) -> Quad { return select(values, values.wzyx, REVERSE); }

fn work(group: vec3u, local: u32) {
  let row = group.x / given.tiles;
  let own = group.x % given.tiles;

  var running: array<Quad, QUADS>; // unroll
  var before = Sum();
  var tile = own;
  var looks = LOOKS;
  loop {
    for (var i = 0u; i < QUADS; i++) { // unroll
      running[i] = load(0u, row, placeOf(tile * TILE_QUADS + i * THREADS + local));
    }
    for (var i = 0u; i < QUADS; i++) { // unroll
      let places = 4u * placeOf(tile * TILE_QUADS + i * THREADS + local) + vec4u(0u, 1u, 2u, 3u);
      var sums = inOrder(select(Quad(), running[i], places < vec4u(given.length)));
      sums.y += sums.x;
      sums.z += sums.y;
      sums.w += sums.z;
      quadSums[skew(i * THREADS + local)] = sums.w;
      running[i] = select(sums, vec4(Sum(), sums.xyz), EXCLUSIVE);
    }
    workgroupBarrier();
    var sum = Sum();
    var earlier: array<Sum, QUADS>; // unroll
    for (var i = 0u; i < QUADS; i++) { // unroll
      earlier[i] = sum;
      sum += quadSums[skew(local * QUADS + i)];
    }
    let scanned = scanThreads(local, sum);
    if (local == 0u) { post(row, tile, scanned.total); }
    for (var i = 0u; i < QUADS; i++) { // unroll
      quadSums[skew(local * QUADS + i)] = scanned.before + earlier[i];
    }
    workgroupBarrier();

    let rank = tile % BLOCK;
    if (rank == BLOCK - 1u) {
      let others = sumOfNotes(row, tile, rank, looks, local);
      if ((local == 0u) && (atomicLoad(&late) == 0u)) { post(row, given.tiles + tile / BLOCK, others + scanned.total); }
      workgroupBarrier();
    }
    before = sumOfNotes(row, tile, select(0u, rank + tile / BLOCK, tile == own), looks, local);
    if (local == 0u) { agreed = atomicExchange(&late, 0u); }
    let lateTile = workgroupUniformLoad(&agreed);
    if ((lateTile == 0u) & (tile == own)) { break; }
    tile = select(lateTile - 1u, own, lateTile == 0u);
    looks = 1u;
    // Each turn must see what the last one posted, or the turns might not end.
    storageBarrier();
  }

  for (var i = 0u; i < QUADS; i++) { // unroll
    let quad = own * TILE_QUADS + i * THREADS + local;
    if (quad < given.quads) { store(0u, row, placeOf(quad), inOrder(before + (quadSums[skew(i * THREADS + local)] + running[i]))); }
  }
}
