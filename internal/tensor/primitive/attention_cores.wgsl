// Attention of f16 on tensor cores. Each thread owns a query, and its subgroup multiplies for all of its
// threads. No thread knows which elements of a matrix it holds, so scores and weights pass through
// workgroup memory, and sums cannot be scaled down when a greater score comes. So a first pass over the
// keys finds each query's greatest score, and a second does the work.
//
// OF_ROWS, OF_KEYS, OF_DEPTH and OF_WIDTH count the matrices of SIDE × SIDE along each size.

alias Left = subgroup_matrix_left<f16, SIDE, SIDE>;
alias Right = subgroup_matrix_right<f16, SIDE, SIDE>;
alias Sums = subgroup_matrix_result<f32, SIDE, SIDE>;

// Each line has one vec4u of padding, which keeps the lines on different banks.
const PITCH = KEYS / 4u + 1u;
const KEY_OCTETS = OF_DEPTH * SIDE / 8u;
const VALUE_OCTETS = OF_WIDTH * SIDE / 8u;
// Weights are this many times their size, so that f16 keeps the small ones.
const MAGNIFIED = 16384.0;

// A line for each thread: parts of its query, then in turn its scores and its weights, and then parts of its result.
var<workgroup> lines: array<array<vec4u, LANES * PITCH>, THREADS / LANES>;
var<workgroup> keys: array<vec4u, KEYS * (KEY_OCTETS + 1u)>;
var<workgroup> values: array<vec4u, KEYS * (VALUE_OCTETS + 1u)>;

fn packed(low: vec4f, high: vec4f) -> vec4u { return vec4u(bitcast<vec2u>(vec4h(low)), bitcast<vec2u>(vec4h(high))); }

// Four elements of a query as they were before the scale, whose rounding is far less than f16's.
fn unscaled(batch: u32, row: u32, at: u32) -> vec4f {
  let scale = loadScale(0u, 0u, 0u);
  let scaled = vec4f(loadScaled(batch, row, at), loadScaled(batch, row, at + 1u), loadScaled(batch, row, at + 2u), loadScaled(batch, row, at + 3u));
  let near = scaled / select(scale, 1.0, scale == 0.0);
  return vec4f(toHalf(near.x), toHalf(near.y), toHalf(near.z), toHalf(near.w));
}

fn score(product: f32, batch: u32, row: u32, key: u32, seen: u32) -> f32 {
  let mask = loadMask(batch, row, min(key, given.keys - 1u));
  let masked = product * loadScale(0u, 0u, 0u) + select(0.0, mask, MASK_ADDS);
  return select(negate(infinity()), masked, (key < seen) & !(MASK_CHOOSES & (mask == 0.0)));
}

fn fourScores(products: vec4u, batch: u32, row: u32, key: u32, seen: u32) -> vec4f {
  let p = bitcast<vec4f>(products);
  return vec4f(score(p.x, batch, row, key, seen), score(p.y, batch, row, key + 1u, seen), score(p.z, batch, row, key + 2u, seen), score(p.w, batch, row, key + 3u, seen));
}

fn raised(below: vec4f) -> vec4f { return exp2(select(below * 1.4426950409, vec4f(-200.0), below < vec4f(-130.0))); }

// How many keys a query sees, by its place in its head.
fn seenBy(query: u32) -> u32 { return select(given.keys, max(query + 1u + given.keys, given.queries) - given.queries, CAUSAL); }

fn fetchKey(batch: u32, first: u32, at: u32) -> vec4u { return loadKey(batch, min(first + at / KEY_OCTETS, given.keys - 1u), at % KEY_OCTETS); }

fn fetchValue(batch: u32, first: u32, at: u32) -> vec4u {
  return loadValue(batch, min(first + at / VALUE_OCTETS, given.keys - 1u), at % VALUE_OCTETS);
}

@diagnostic(off, chromium.subgroup_matrix_uniformity)
fn work(group: vec3u, local: u32) {
  let batch = group.x;
  // The last rows see the most keys, so they start first.
  let top = ((given.rows - 1u) / THREADS - group.y) * THREADS;
  let row = min(top + local, given.rows - 1u);
  let seen = seenBy(row % given.queries);
  let end = seenBy(min(top % given.queries + THREADS, given.queries) - 1u);
  let subgroup = subgroupBroadcastFirst(local) / LANES % (THREADS / LANES);
  let own = local % LANES * PITCH;

  var queries: array<array<Left, OF_DEPTH>, OF_ROWS>; // unroll
  for (var d = 0u; d < OF_DEPTH; d++) { // unroll
    for (var octet = 0u; octet < SIDE / 8u; octet++) {
      let at = d * SIDE + 8u * octet;
      lines[subgroup][own + octet] = packed(unscaled(batch, row, at), unscaled(batch, row, at + 4u));
    }
    workgroupBarrier();
    for (var m = 0u; m < OF_ROWS; m++) { // unroll
      queries[m][d] = subgroupMatrixLoad<Left, row_major>(&lines[subgroup], m * SIDE * PITCH, PITCH);
    }
    workgroupBarrier();
  }

  var sums: array<array<Sums, OF_WIDTH>, OF_ROWS>; // unroll
  var greatest = -0x1.fffffep127f;
  var total = 0.0;
  for (var weighs = 0u; weighs < 2u; weighs++) { // unroll
    var nextKeys: array<vec4u, KEY_FETCHES>; // unroll
    var nextValues: array<vec4u, VALUE_FETCHES>; // unroll
    // A turn stages what the turn before has fetched, and so the first only fetches.
    for (var next = 0u; next < end + KEYS; next += KEYS) {
      for (var i = 0u; i < KEY_FETCHES; i++) { // unroll
        let at = local + i * THREADS;
        if (at < KEYS * KEY_OCTETS) { keys[at + at / KEY_OCTETS] = nextKeys[i]; }
        nextKeys[i] = fetchKey(batch, next, at);
      }
      for (var i = 0u; i < VALUE_FETCHES; i++) { // unroll
        let at = local + i * THREADS;
        if ((weighs == 1u) & (at < KEYS * VALUE_OCTETS)) { values[at + at / VALUE_OCTETS] = nextValues[i]; }
        if (weighs == 1u) { nextValues[i] = fetchValue(batch, next, at); }
      }
      if (next == 0u) { continue; }
      workgroupBarrier();

      for (var n = 0u; n < OF_KEYS; n++) { // unroll
        var products: array<Sums, OF_ROWS>; // unroll
        for (var d = 0u; d < OF_DEPTH; d++) { // unroll
          let key = subgroupMatrixLoad<Right, col_major>(&keys, n * SIDE * (KEY_OCTETS + 1u) + d * SIDE / 8u, KEY_OCTETS + 1u);
          for (var m = 0u; m < OF_ROWS; m++) { // unroll
            products[m] = subgroupMatrixMultiplyAccumulate(queries[m][d], key, products[m]);
          }
        }
        for (var m = 0u; m < OF_ROWS; m++) { // unroll
          subgroupMatrixStore<row_major>(&lines[subgroup], m * SIDE * PITCH + n * SIDE / 4u, products[m], PITCH);
        }
      }
      workgroupBarrier();

      // Weights take half the room of their scores, so none lands on a score that is yet to be read.
      for (var octet = 0u; octet < KEYS / 8u; octet++) {
        let key = next - KEYS + 8u * octet;
        let low = fourScores(lines[subgroup][own + 2u * octet], batch, row, key, seen);
        let high = fourScores(lines[subgroup][own + 2u * octet + 1u], batch, row, key + 4u, seen);
        if (weighs == 0u) {
          let most = max(low, high);
          greatest = max(greatest, max(max(most.x, most.y), max(most.z, most.w)));
        } else {
          let lowWeights = raised(low - greatest);
          let highWeights = raised(high - greatest);
          total += dot(lowWeights + highWeights, vec4f(1.0));
          lines[subgroup][own + octet] = packed(lowWeights * MAGNIFIED, highWeights * MAGNIFIED);
        }
      }
      if (weighs == 0u) { continue; }
      workgroupBarrier();

      for (var n = 0u; n < OF_KEYS; n++) { // unroll
        var weights: array<Left, OF_ROWS>; // unroll
        for (var m = 0u; m < OF_ROWS; m++) { // unroll
          weights[m] = subgroupMatrixLoad<Left, row_major>(&lines[subgroup], m * SIDE * PITCH + n * SIDE / 8u, PITCH);
        }
        for (var w = 0u; w < OF_WIDTH; w++) { // unroll
          let value = subgroupMatrixLoad<Right, row_major>(&values, n * SIDE * (VALUE_OCTETS + 1u) + w * SIDE / 8u, VALUE_OCTETS + 1u);
          for (var m = 0u; m < OF_ROWS; m++) { // unroll
            sums[m][w] = subgroupMatrixMultiplyAccumulate(weights[m], value, sums[m][w]);
          }
        }
      }
      workgroupBarrier();
    }
  }

  for (var w = 0u; w < OF_WIDTH; w++) { // unroll
    workgroupBarrier();
    for (var m = 0u; m < OF_ROWS; m++) { // unroll
      subgroupMatrixStore<row_major>(&lines[subgroup], m * SIDE * PITCH, sums[m][w], PITCH);
    }
    workgroupBarrier();
    for (var quad = 0u; quad < SIDE / 4u; quad++) {
      let mean = bitcast<vec4f>(lines[subgroup][own + quad]) / (total * MAGNIFIED);
      if (top + local < given.rows) { store(batch, row, w * SIDE / 4u + quad, select(mean, vec4f(given.blind), magnitudeBits(total) == 0u)); }
    }
  }
  if (top + local < given.rows) {
    storeStatistic(batch, row, 0u, greatest);
    storeStatistic(batch, row, 1u, total);
  }
}
