// Attention by a running softmax (Milakov and Gimelshein, 2018): each row keeps its greatest score so far,
// and scales down what it has summed when that grows.

var<workgroup> ofLanes: array<array<array<f32, 8>, LINES>, ROWS>;

fn fourLanes(i: u32, line: u32, first: u32) -> vec4f {
  return vec4f(ofLanes[i][line][first], ofLanes[i][line][first + 1u], ofLanes[i][line][first + 2u], ofLanes[i][line][first + 3u]);
}

fn greatestOf(values: vec4f) -> f32 { return max(max(values.x, values.y), max(values.z, values.w)); }
fn sumOf(values: vec4f) -> f32 { return (values.x + values.y) + (values.z + values.w); }

fn work(group: vec3u, local: u32) {
  let task = taskOf(group);
  let line = lineOf(local);
  var sums = Sums();
  var tops: array<f32, ROWS>; // unroll
  // Until the end, a lane totals only its own weights.
  var totals: array<f32, ROWS>; // unroll
  for (var i = 0u; i < ROWS; i++) { // unroll
    tops[i] = LOWEST;
  }

  var first = nextTile(task, task.begin);
  fetchColumns(false, task, first, 0u, local);
  while (first < task.end) {
    var tile = products(false, task, first, local);
    toScores(&tile, task, first, local);
    for (var i = 0u; i < ROWS; i++) { // unroll
      var top = tops[i];
      for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
        top = max(top, greatestOf(tile[i][n]));
      }
      ofLanes[i][line][laneOf(local)] = top;
    }
    workgroupBarrier();
    for (var i = 0u; i < ROWS; i++) { // unroll
      let top = greatestOf(max(fourLanes(i, line, 0u), fourLanes(i, line, 4u)));
      let scale = raised(vec4f(tops[i] - top)).x;
      tops[i] = top;
      totals[i] *= scale;
      for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
        tile[i][n] = raised(tile[i][n] - top);
        totals[i] += sumOf(tile[i][n]);
      }
      for (var w = 0u; w < SUMMED_QUADS; w++) { // unroll
        sums[i][w] *= scale;
      }
    }
    let next = nextTile(task, first + TILE_COLUMNS);
    addWeighted(&sums, &tile, task, first, next, local);
    first = next;
  }

  for (var i = 0u; i < ROWS; i++) { // unroll
    ofLanes[i][line][laneOf(local)] = totals[i];
  }
  workgroupBarrier();
  for (var i = 0u; i < ROWS; i++) { // unroll
    let total = sumOf(fourLanes(i, line, 0u) + fourLanes(i, line, 4u));
    for (var w = 0u; w < SUMMED_QUADS; w++) { // unroll
      storeSum(task, local, i, w, select(sums[i][w] / total, vec4f(given.blind), magnitudeBits(total) == 0u));
    }
    let row = rowOf(task, local, i);
    if ((row < given.rows) & (task.quad + laneOf(local) < 2u)) {
      storeStatistic(task.part * given.batches + task.batch, row, laneOf(local), select(total, tops[i], laneOf(local) == 0u));
    }
  }
}
