// attention.wgsl for the CPU device. Each thread takes ROWS queries whole, so threads share nothing, and a
// vector holds the same place of four queries. Keys go by in blocks, and TOGETHER of them at a time.

const BLOCK = 64u;
const LOWEST = -0x1.fffffep127f;

alias Lanes = array<array<f32, THREADS>, ROWS>;
var<workgroup> queryScratch: array<Lanes, MOST_WIDTH>;
var<workgroup> sumScratch: array<Lanes, MOST_WIDTH>;
var<workgroup> weightScratch: array<Lanes, BLOCK>;

// A workgroup's first query, and the block of keys that it is at.
struct Task { batch: u32, top: u32, first: u32, count: u32 }

fn rowOf(task: Task, local: u32, i: u32) -> u32 { return min(task.top + i * THREADS + local, given.rows - 1u); }

// In causal attention, a query sees the keys before this one. Otherwise the lag is 0.
fn horizonOf(row: u32) -> i32 { return i32(row % given.queries + given.keys + 1u) - i32(given.lag); }

// The exponential of a value that is at most 0.
fn raised(value: f32) -> f32 { return select(exp2(value * 1.4426950409), 0.0, value < -87.0); }

fn score(task: Task, local: u32) {
  for (var key = 0u; key < min(task.count, BLOCK); key += TOGETHER) {
    var sums: array<array<f32, ROWS>, TOGETHER>;
    for (var at = 0u; at < min(given.depth, MOST_WIDTH); at++) {
      for (var n = 0u; n < TOGETHER; n++) { // unroll
        let factor = loadKey(task.batch, min(task.first + key + n, given.keys - 1u), at);
        for (var i = 0u; i < ROWS; i++) { // unroll
          sums[n][i] = fma(queryScratch[at][i][local], factor, sums[n][i]);
        }
      }
    }
    for (var n = 0u; n < TOGETHER; n++) { // unroll
      for (var i = 0u; i < ROWS; i++) { // unroll
        weightScratch[key + n][i][local] = sums[n][i];
      }
    }
  }
}

// Turns one query's products into weights. Its statistics are the greatest score so far, and the total
// of the weights. Returns the factor by which earlier weights shrink.
fn weigh(task: Task, local: u32, i: u32, statistics: ptr<function, vec2f>) -> f32 {
  let row = rowOf(task, local, i);
  var top = (*statistics).x;
  for (var key = 0u; key < min(task.count, BLOCK); key++) {
    let mask = loadMask(task.batch, row, task.first + key);
    var value = weightScratch[key][i][local];
    value = select(select(value, value + mask, MASK_ADDS), given.unchosen, MASK_CHOOSES & (mask == 0.0));
    value = select(negate(infinity()), value, i32(task.first + key) < horizonOf(row));
    weightScratch[key][i][local] = value;
    top = max(top, value);
  }
  var total = 0.0;
  for (var key = 0u; key < min(task.count, BLOCK); key++) {
    let weight = raised(weightScratch[key][i][local] - top);
    weightScratch[key][i][local] = weight;
    total += weight;
  }
  let scale = raised((*statistics).x - top);
  *statistics = vec2f(top, (*statistics).y * scale + total);
  return scale;
}

// The width is whole quads, and so a multiple of TOGETHER.
fn addWeighted(task: Task, local: u32, scales: array<f32, ROWS>) {
  for (var at = 0u; at < min(given.width, MOST_WIDTH); at += TOGETHER) {
    var sums: array<array<f32, ROWS>, TOGETHER>;
    for (var key = 0u; key < min(task.count, BLOCK); key++) {
      for (var n = 0u; n < TOGETHER; n++) { // unroll
        let factor = loadValue(task.batch, task.first + key, at + n);
        for (var i = 0u; i < ROWS; i++) { // unroll
          sums[n][i] = fma(weightScratch[key][i][local], factor, sums[n][i]);
        }
      }
    }
    for (var n = 0u; n < TOGETHER; n++) { // unroll
      for (var i = 0u; i < ROWS; i++) { // unroll
        sumScratch[at + n][i][local] = sumScratch[at + n][i][local] * scales[i] + sums[n][i];
      }
    }
  }
}

fn work(group: vec3u, local: u32) {
  let own = Task(group.y, group.x * ROWS * THREADS, 0u, 0u);
  var statistics: array<vec2f, ROWS>;
  for (var i = 0u; i < ROWS; i++) {
    statistics[i] = vec2f(LOWEST, 0.0);
    for (var at = 0u; at < given.depth; at++) { queryScratch[at][i][local] = loadQuery(own.batch, rowOf(own, local, i), at); }
    for (var at = 0u; at < given.width; at++) { sumScratch[at][i][local] = 0.0; }
  }

  let lastQuery = min(own.top % given.queries + ROWS * THREADS, given.queries) - 1u;
  let end = u32(clamp(horizonOf(lastQuery), 0, i32(given.keys)));
  for (var first = 0u; first < end; first += BLOCK) {
    let task = Task(own.batch, own.top, first, min(end - first, BLOCK));
    score(task, local);
    var scales: array<f32, ROWS>;
    for (var i = 0u; i < ROWS; i++) { scales[i] = weigh(task, local, i, &statistics[i]); }
    addWeighted(task, local, scales);
  }

  for (var i = 0u; i < ROWS; i++) {
    let row = own.top + i * THREADS + local;
    if (row >= given.rows) { return; }
    let total = statistics[i].y;
    for (var at = 0u; at < given.width; at++) {
      store(own.batch, row, at, select(sumScratch[at][i][local] / total, given.blind, magnitudeBits(total) == 0u));
    }
    storeStatistic(own.batch, row, 0u, statistics[i].x);
    storeStatistic(own.batch, row, 1u, total);
  }
}
