// The gradient of q, k or v. It gets each weight back from its score and its query's statistics. That
// of v sums rows by the weights. The others have SLOPES, and sum them by the gradients of the scores.

fn statisticOf(batch: u32, queries: vec4u, which: u32) -> vec4f {
  return vec4f(loadStatistic(batch, queries.x, which), loadStatistic(batch, queries.y, which), loadStatistic(batch, queries.z, which), loadStatistic(batch, queries.w, which));
}

fn meanSlopeOf(batch: u32, queries: vec4u) -> vec4f {
  return vec4f(loadMeanSlope(batch, queries.x, 0u), loadMeanSlope(batch, queries.y, 0u), loadMeanSlope(batch, queries.z, 0u), loadMeanSlope(batch, queries.w, 0u));
}

fn work(group: vec3u, local: u32) {
  let task = taskOf(group);
  var sums = Sums();
  var first = nextTile(task, task.begin);
  fetchColumns(false, task, first, 0u, local);
  while (first < task.end) {
    var tile = products(false, task, first, local);
    toScores(&tile, task, first, local);
    var slopes = Scores();
    if (SLOPES) { slopes = products(true, task, first, local); }
    for (var i = 0u; i < ROWS; i++) { // unroll
      let row = rowOf(task, local, i);
      for (var n = 0u; n < COLUMN_QUADS; n++) { // unroll
        let columns = columnsOf(first, local, n);
        let queries = queriesOf(row, columns);
        // A total is at least 1, unless its query sees no key.
        let totals = max(statisticOf(task.batch, queries, 1u), vec4f(1.0));
        let weights = raised(tile[i][n] - statisticOf(task.batch, queries, 0u)) / totals;
        let ofScores = weights * (slopes[i][n] - meanSlopeOf(task.batch, queries));
        let flat = (weights == vec4f()) | isUnchosen(maskOf(task, row, columns));
        tile[i][n] = select(weights, select(ofScores, vec4f(), flat), SLOPES);
      }
    }
    let next = nextTile(task, first + TILE_COLUMNS);
    addWeighted(&sums, &tile, task, first, next, local);
    first = next;
  }
  for (var i = 0u; i < ROWS; i++) { // unroll
    for (var w = 0u; w < SUMMED_QUADS; w++) { // unroll
      storeSum(task, local, i, w, sums[i][w]);
    }
  }
}
