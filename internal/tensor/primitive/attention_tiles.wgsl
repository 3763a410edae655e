// What attention and its gradients have in common. A workgroup takes some rows of the scores, and goes
// along their columns a tile at a time. It computes the tile in registers, turns it into weights, and
// adds to its rows of the result the rows that those columns have in a third matrix.
//
// Eight threads, its lanes, share a row. Both products go through workgroup memory in slices of 32, so
// the widths are free. Each score is summed in order, and so has the same bits in every kernel.

const LINES = THREADS / 8u;
const TILE_ROWS = LINES * ROWS;
const TILE_COLUMNS = 32u * COLUMN_QUADS;
const LOWEST = -0x1.fffffep127f;

// A thread's part of a tile, and of the result.
alias Scores = array<array<vec4f, COLUMN_QUADS>, ROWS>;
alias Sums = array<array<vec4f, SUMMED_QUADS>, ROWS>;

// A ninth quad keeps neighbouring rows off each other's banks. The arrays are nested so that a
// compiler's bounds checks fall on few indices.
var<workgroup> leftSlice: array<array<array<vec4f, 9>, LINES>, ROWS>;
var<workgroup> rightSlice: array<array<array<array<vec4f, 9>, 8>, 4>, BLOCKS>;

// A workgroup's share: its first row, its columns, and the first quad of its result.
struct Task { batch: u32, top: u32, begin: u32, end: u32, quad: u32, part: u32 }

fn taskOf(group: vec3u) -> Task {
  let tiles = (given.rows + TILE_ROWS - 1u) / TILE_ROWS;
  var batch = group.x / tiles;
  var tile = group.x % tiles;
  // Causal tiles differ in length, and the longest go first. Others go head by head, for the cache's sake.
  if (given.lag > 0u) {
    batch = group.x % given.batches;
    tile = select(tiles - 1u - group.x / given.batches, group.x / given.batches, BY_KEY);
  }
  let begin = group.y * given.span;
  return Task(batch, tile * TILE_ROWS, begin, min(begin + given.span, given.columns), group.z * 8u * SUMMED_QUADS, group.y);
}

// Each four threads make a square of two lanes and two lines, so that their reads of workgroup memory merge.
// They fetch in plain order instead, which keeps neighbouring threads on neighbouring memory.
fn laneOf(local: u32) -> u32 { return local / 2u % 8u; }
fn lineOf(local: u32) -> u32 { return local / 16u * 2u + local % 2u; }

fn rowOf(task: Task, local: u32, i: u32) -> u32 { return task.top + i * LINES + lineOf(local); }
fn columnsOf(first: u32, local: u32, n: u32) -> vec4u { return first + n * 32u + laneOf(local) + vec4u(0u, 8u, 16u, 24u); }

// In causal attention, a query sees the keys up to its place plus given.keys less given.lag. Without
// that, the lag is 0, and it sees them all.
//
// Reports whether the tile from the column first on lies wholly after its queries.
fn isHidden(task: Task, first: u32) -> bool {
  let lastQuery = select(task.top % given.queries + TILE_ROWS, first % given.queries + TILE_COLUMNS, BY_KEY) - 1u;
  return select(first, task.top, BY_KEY) + given.lag > lastQuery + given.keys;
}

// Returns the first column, from first on, of a tile that is not hidden.
fn nextTile(task: Task, first: u32) -> u32 {
  var next = first;
  while ((next < task.end) & isHidden(task, next)) { next += TILE_COLUMNS; }
  return next;
}

fn plusProducts(sum: vec4f, a: vec4f, b: mat4x4f) -> vec4f {
  return fma(vec4f(a.w), b[3], fma(vec4f(a.z), b[2], fma(vec4f(a.y), b[1], fma(vec4f(a.x), b[0], sum))));
}

// The next right slice is on its way into these registers while the present one is multiplied. The left
// ones are the same for every tile, and so come from the cache.
var<private> nextRight: array<array<vec4f, FETCHES>, BLOCKS>;

fn fetchColumns(slopes: bool, task: Task, first: u32, slice: u32, local: u32) {
  let quad = min(slice + local % 8u, select(given.scoreQuads, given.slopeQuads, slopes) - 1u);
  for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
    for (var i = 0u; i < FETCHES; i++) { // unroll
      nextRight[n][i] = loadColumn(slopes, task.batch, min(first + n * 32u + i * LINES + local / 8u, task.end - 1u), quad);
    }
  }
}

fn fetchSummed(task: Task, first: u32, local: u32) {
  for (var w = 0u; w < SUMMED_QUADS; w++) { // unroll
    let quad = min(task.quad + w * 8u + local % 8u, given.summedQuads - 1u);
    for (var i = 0u; i < FETCHES; i++) { // unroll
      nextRight[w][i] = loadSummed(task.batch, min(first + i * LINES + local / 8u, task.end - 1u), quad);
    }
  }
}

fn putRight(block: u32, local: u32) {
  for (var i = 0u; i < FETCHES; i++) { // unroll
    let line = i * LINES + local / 8u;
    rightSlice[block][line / 8u][line % 8u][local % 8u] = nextRight[block][i];
  }
}

// Returns a tile of the scores before any mask, or of the slopes. Its first right slice has been fetched,
// and it fetches that of the product after it.
fn products(slopes: bool, task: Task, first: u32, local: u32) -> Scores {
  let quads = select(given.scoreQuads, given.slopeQuads, slopes);
  var tile = Scores();
  for (var slice = 0u; slice < quads; slice += 8u) {
    var nextLeft: array<vec4f, ROWS>; // unroll
    for (var i = 0u; i < ROWS; i++) { // unroll
      nextLeft[i] = loadRow(slopes, task.batch, min(task.top + i * LINES + local / 8u, given.rows - 1u), min(slice + local % 8u, quads - 1u));
    }
    workgroupBarrier();
    for (var i = 0u; i < ROWS; i++) { // unroll
      leftSlice[i][local / 8u][local % 8u] = nextLeft[i];
    }
    for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
      putRight(n, local);
    }
    workgroupBarrier();
    if (slice + 8u < quads) {
      fetchColumns(slopes, task, first, slice + 8u, local);
    } else if (SLOPES & !slopes) {
      fetchColumns(true, task, first, 0u, local);
    } else {
      fetchSummed(task, first, local);
    }

    let steps = min(quads - slice, 8u);
    for (var turn = 0u; turn < steps; turn += STEPS) {
      for (var step = 0u; step < STEPS; step++) { // unroll
        let at = turn + step;
        let lane = laneOf(local);
        for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
          let b = transpose(mat4x4f(rightSlice[n][0][lane][at], rightSlice[n][1][lane][at], rightSlice[n][2][lane][at], rightSlice[n][3][lane][at]));
          for (var i = 0u; i < ROWS; i++) { // unroll
            tile[i][n] = plusProducts(tile[i][n], leftSlice[i][lineOf(local)][at], b);
          }
        }
      }
    }
  }
  return tile;
}

// The queries of a row's four scores, kept within those that there are.
fn queriesOf(row: u32, columns: vec4u) -> vec4u {
  return select(vec4u(min(row, given.rows - 1u)), min(columns, vec4u(given.columns - 1u)), BY_KEY);
}

fn maskOf(task: Task, row: u32, columns: vec4u) -> vec4f {
  let queries = queriesOf(row, columns);
  let keys = min(select(columns, vec4u(row), BY_KEY), vec4u(given.keys - 1u));
  return vec4f(loadMask(task.batch, queries.x, keys.x), loadMask(task.batch, queries.y, keys.y), loadMask(task.batch, queries.z, keys.z), loadMask(task.batch, queries.w, keys.w));
}

fn masked(values: vec4f, mask: vec4f) -> vec4f {
  return select(select(values, values + mask, MASK_ADDS), vec4f(given.unchosen), isUnchosen(mask));
}

fn isUnchosen(mask: vec4f) -> vec4<bool> { return vec4(MASK_CHOOSES) & (mask == vec4f()); }

// Makes minus infinity of the scores that are outside the task, or after their queries. Few tiles have any.
fn hideEdges(tile: ptr<function, Scores>, task: Task, first: u32, local: u32) {
  let queries = select(vec2u(task.top, TILE_ROWS), vec2u(first, TILE_COLUMNS), BY_KEY);
  let firstQuery = select(queries.x % given.queries, 0u, queries.x % given.queries + queries.y > given.queries);
  let lastKey = min(select(first + TILE_COLUMNS, task.top + TILE_ROWS, BY_KEY), given.keys) - 1u;
  if ((first + TILE_COLUMNS <= task.end) & (lastKey + given.lag <= firstQuery + given.keys)) { return; }
  for (var i = 0u; i < ROWS; i++) { // unroll
    let row = rowOf(task, local, i);
    for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
      let columns = columnsOf(first, local, n);
      let seen = select(columns, vec4u(row), BY_KEY) + given.lag <= queriesOf(row, columns) % given.queries + given.keys;
      (*tile)[i][n] = select(vec4f(negate(infinity())), (*tile)[i][n], seen & (columns < vec4u(task.end)));
    }
  }
}

// Turns a tile of products into scores.
fn toScores(tile: ptr<function, Scores>, task: Task, first: u32, local: u32) {
  for (var i = 0u; i < ROWS; i++) { // unroll
    for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
      (*tile)[i][n] = masked((*tile)[i][n], maskOf(task, rowOf(task, local, i), columnsOf(first, local, n)));
    }
  }
  hideEdges(tile, task, first, local);
}

// The exponentials of values that are at most 0.
fn raised(values: vec4f) -> vec4f { return select(exp2(values * 1.4426950409), vec4f(), values < vec4f(-87.0)); }

// Adds the summed matrix's rows for a tile's columns, by their weights. It fetches the first right slice
// of the tile that starts at next.
fn addWeighted(sums: ptr<function, Sums>, weights: ptr<function, Scores>, task: Task, first: u32, next: u32, local: u32) {
  for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
    workgroupBarrier();
    for (var i = 0u; i < ROWS; i++) { // unroll
      leftSlice[i][lineOf(local)][laneOf(local)] = (*weights)[i][n];
    }
    for (var w = 0u; w < SUMMED_QUADS; w++) { // unroll
      putRight(w, local);
    }
    workgroupBarrier();
    if (n + 1u < COLUMN_QUADS) {
      fetchSummed(task, first + (n + 1u) * 32u, local);
    } else {
      fetchColumns(false, task, next, 0u, local);
    }

    // A step takes the four columns of one lane.
    for (var turn = given.zero; turn < 8u; turn += STEPS) {
      for (var step = 0u; step < STEPS; step++) { // unroll
        let at = turn + step;
        let lane = laneOf(local);
        for (var w = 0u; w < SUMMED_QUADS; w++) { // unroll
          let b = mat4x4f(rightSlice[w][0][at][lane], rightSlice[w][1][at][lane], rightSlice[w][2][at][lane], rightSlice[w][3][at][lane]);
          for (var i = 0u; i < ROWS; i++) { // unroll
            (*sums)[i][w] = plusProducts((*sums)[i][w], leftSlice[i][lineOf(local)][at], b);
          }
        }
      }
    }
  }
}

fn storeSum(task: Task, local: u32, i: u32, w: u32, values: vec4f) {
  let quad = task.quad + w * 8u + laneOf(local);
  let row = rowOf(task, local, i);
  if ((row < given.rows) & (quad < given.summedQuads)) { store(task.part * given.batches + task.batch, row, quad, values); }
}
