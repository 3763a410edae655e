// The product of a few vectors with packed weights, in which all the time should go on reading those once.
// At each step, a thread multiplies DEEP places of the shared axis for PARTS × PART results of every vector.
// Whichever of the two lies along memory is a run, and is loaded at once.

const RESULTS = PARTS * PART;
// The padding spreads the sums that neighbouring threads add up over the banks.
const PITCH = THREADS + 4u;
const FEW_LANES = 16u;

var<workgroup> partial: array<array<f32, PITCH>, PART>;

fn weight(batch: u32, tile: u32, result: u32, step: u32, place: u32) -> f32 {
  if (ALONG_DEPTH) { return loadWeight(batch, min(tile * RESULTS + result, given.results - 1u), step, place); }
  return loadWeight(batch, step * DEEP + place, tile, result);
}

fn work(group: vec3u, local: u32) {
  let batch = group.z % given.batches;
  let begin = group.z / given.batches * given.span;
  let end = min(begin + given.span, given.steps);
  // A workgroup has width tiles of results, and lanes threads for each. Of those, 2^nearBits are neighbours.
  let width = 1u << given.widthBits;
  let lanes = THREADS >> given.widthBits;
  let slot = (local >> given.nearBits) & (width - 1u);
  let lane = (local & ((1u << given.nearBits) - 1u)) + ((local >> (given.nearBits + given.widthBits)) << given.nearBits);
  let tile = min(group.x * width + slot, (given.results - 1u) / RESULTS);

  var sums: array<array<array<f32, PART>, PARTS>, VECTORS>; // unroll
  for (var step = begin + lane; step < end; step += lanes) {
    for (var place = 0u; place < DEEP; place++) { // unroll
      var factors: array<f32, VECTORS>; // unroll
      for (var v = 0u; v < VECTORS; v++) { // unroll
        factors[v] = loadVector(batch, min(v, given.vectors - 1u), step, place) * scaleOf(batch, step * DEEP + place, tile);
      }
      for (var part = 0u; part < PARTS; part++) { // unroll
        for (var i = 0u; i < PART; i++) { // unroll
          let w = weight(batch, tile, part * PART + i, step, place);
          for (var v = 0u; v < VECTORS; v++) { // unroll
            sums[v][part][i] = fma(factors[v], w, sums[v][part][i]);
          }
        }
      }
    }
  }

  for (var v = 0u; v < VECTORS; v++) { // unroll
    for (var part = 0u; part < PARTS; part++) { // unroll
      workgroupBarrier();
      for (var i = 0u; i < PART; i++) { // unroll
        partial[i][lane * width + slot] = sums[v][part][i];
      }
      workgroupBarrier();
      if (lanes > FEW_LANES) {
        foldLanes(local);
        workgroupBarrier();
      }
      addLanes(group, local, v, part);
    }
  }
}

// Leaves sums in the first FEW_LANES lanes, so that no thread has many to add.
fn foldLanes(local: u32) {
  let kept = FEW_LANES << given.widthBits;
  for (var task = local; task < kept * PART; task += THREADS) {
    let row = &partial[task % PART];
    var sum = 0.0;
    for (var at = task / PART; at < THREADS; at += 2u * kept) {
      sum += (*row)[at] + (*row)[at + kept];
    }
    (*row)[task / PART] = sum;
  }
}

// Adds up what the lanes have left in workgroup memory, and stores it. There are at least four lanes.
fn addLanes(group: vec3u, local: u32, vector: u32, part: u32) {
  let width = 1u << given.widthBits;
  for (var task = local; task < width * PART; task += THREADS) {
    var sum = 0.0;
    for (var at = task / PART; at < min(THREADS, FEW_LANES * width); at += 4u * width) {
      let row = &partial[task % PART];
      sum += ((*row)[at] + (*row)[at + width]) + ((*row)[at + 2u * width] + (*row)[at + 3u * width]);
    }
    let result = (group.x * width + task / PART) * RESULTS + part * PART + task % PART;
    if ((vector < given.vectors) & (result < given.results)) {
      store(group.z, select(vector, result, WEIGHTS_LEFT), select(result, vector, WEIGHTS_LEFT), sum);
    }
  }
}
