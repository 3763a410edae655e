// Running sums along long rows, in one pass. A row is given.tiles tiles of QUADS quads a thread, and there are
// given.count in all. A workgroup draws up to given.draws of their numbers from a counter, or else takes its own.
// It posts a tile's total on the board at once, but holds the tile for a turn. By then the earlier tiles have
// posted too, so it seldom waits. Their totals are always added in one order, so timing changes no bit.
//
// A GPU may never finish a workgroup that another waits for. So after LOOKS looks at the board, a workgroup spends
// a turn on posting the late tile itself, by the same instructions.

alias Quad = vec4<Sum>;

const TILE_QUADS = QUADS * THREADS;
const SKEWED_QUADS = TILE_QUADS + TILE_QUADS / 32u;
const NO_TILE = 0xffffffffu;

var<workgroup> quadSums: array<Sum, SKEWED_QUADS>;
// One more than the last tile whose posting is late, or 0.
var<workgroup> late: atomic<u32>;
var<workgroup> drawnTile: u32;
var<workgroup> agreedLate: u32;

// A thread's part of the totals before a tile: the sum of every THREADS-th in a row, up to next.
struct Earlier { row: u32, next: u32, sum: Sum }

// Brings that part up to a tile, unless one is late. Two notes are looked for side by side.
fn catchUp(known: Earlier, tile: u32, looks: u32, local: u32) -> Earlier {
  var earlier = known;
  let row = tile / given.tiles;
  if (row != earlier.row) { earlier = Earlier(row, row * given.tiles + local, Sum()); }
  var halves = vec2u();
  var following = vec2u();
  if (earlier.next < tile) { halves = look(earlier.next); }
  if (earlier.next + THREADS < tile) { following = look(earlier.next + THREADS); }
  for (var misses = 0u; (earlier.next < tile) & (misses <= looks);) {
    if (isPosted(halves)) {
      earlier.sum += bitcast<Sum>(wordOf(halves));
      earlier.next += THREADS;
      halves = following;
      following = vec2u();
      misses = 0u;
    } else {
      halves = look(earlier.next);
      misses++;
    }
  }
  if (earlier.next < tile) { atomicMax(&late, earlier.next + 1u); }
  return earlier;
}

// The place in the row of a tile's quad. One past the end is the last.
fn placeOf(quad: u32) -> u32 {
  let inside = min(quad, given.quads - 1u);
  return select(inside, given.quads - 1u - inside, REVERSE);
}

fn inOrder(values: Quad) -> Quad { return select(values, values.wzyx, REVERSE); }

fn work(group: vec3u, local: u32) {
  let counter = given.count;
  if (local == 0u) {
    drawnTile = group.x;
    if (given.draws > 0u) {
      startCounter(counter);
      drawnTile = countOff(counter);
    }
  }
  var ownTile = workgroupUniformLoad(&drawnTile);
  // Only the first thread knows these two.
  var nextTile = NO_TILE;
  var drawn = 1u;
  var heldTile = NO_TILE;
  var lateTile = NO_TILE;
  var held: array<Quad, QUADS>; // unroll
  var earlier = Earlier(0u, local, Sum());

  while ((ownTile < given.count) | (heldTile != NO_TILE)) {
    let tile = min(lateTile, ownTile);
    var running: array<Quad, QUADS>; // unroll
    if (tile < given.count) {
      let first = tile % given.tiles * TILE_QUADS + local;
      for (var i = 0u; i < QUADS; i++) { // unroll
        running[i] = load(0u, tile / given.tiles, placeOf(first + i * THREADS));
      }
      for (var i = 0u; i < QUADS; i++) { // unroll
        let places = 4u * placeOf(first + i * THREADS) + vec4u(0u, 1u, 2u, 3u);
        var sums = inOrder(select(Quad(), running[i], places < vec4u(given.length)));
        sums.y += sums.x;
        sums.z += sums.y;
        sums.w += sums.z;
        quadSums[skew(i * THREADS + local)] = sums.w;
        running[i] = select(sums, vec4(Sum(), sums.xyz), EXCLUSIVE);
      }
      workgroupBarrier();
      if ((local == 0u) & (nextTile == NO_TILE)) {
        nextTile = given.count;
        if (drawn < given.draws) { nextTile = countOff(counter); }
        drawn++;
      }
      var sum = Sum();
      var before: array<Sum, QUADS>; // unroll
      for (var i = 0u; i < QUADS; i++) { // unroll
        before[i] = sum;
        sum += quadSums[skew(local * QUADS + i)];
      }
      let scanned = scanThreads(local, sum);
      if (local == 0u) { post(tile, bitcast<u32>(scanned.total)); }
      for (var i = 0u; i < QUADS; i++) { // unroll
        quadSums[skew(local * QUADS + i)] = scanned.before + before[i];
      }
      workgroupBarrier();
    }

    if (heldTile != NO_TILE) {
      // What has just been posted for a late tile must be seen, or the turns might not end.
      if (lateTile != NO_TILE) { storageBarrier(); }
      earlier = catchUp(earlier, heldTile, select(1u, LOOKS, lateTile == NO_TILE), local);
      let before = scanThreads(local, earlier.sum).total;
      if (local == 0u) { agreedLate = atomicExchange(&late, 0u); }
      // 0 becomes NO_TILE.
      lateTile = workgroupUniformLoad(&agreedLate) - 1u;
      if (lateTile != NO_TILE) { continue; }
      for (var i = 0u; i < QUADS; i++) { // unroll
        let quad = heldTile % given.tiles * TILE_QUADS + i * THREADS + local;
        if (quad < given.quads) { store(0u, heldTile / given.tiles, placeOf(quad), inOrder(before + held[i])); }
      }
      heldTile = NO_TILE;
    }

    if ((tile == ownTile) & (tile < given.count)) {
      for (var i = 0u; i < QUADS; i++) { // unroll
        held[i] = quadSums[skew(i * THREADS + local)] + running[i];
      }
      if (local == 0u) { drawnTile = nextTile; }
      heldTile = ownTile;
      ownTile = workgroupUniformLoad(&drawnTile);
      nextTile = NO_TILE;
    }
  }
}
