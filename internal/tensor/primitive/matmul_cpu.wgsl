// matmul.wgsl for the CPU device. A workgroup computes given.height rows and given.width columns. For each
// slice of the shared axis, it copies both sides into the order in which they are needed, and then sums
// 4 rows by 8 columns at a time, which fills the registers of x86.

const MOST_ROWS = 128u;
const MOST_COLUMNS = 128u;
const SLICE = 256u;

var<workgroup> leftScratch: array<f32, MOST_ROWS * SLICE>;
var<workgroup> rightScratch: array<array<array<f32, 8>, SLICE>, MOST_COLUMNS / 8u>;
var<workgroup> sumsScratch: array<array<f32, MOST_COLUMNS>, MOST_ROWS>;

// A workgroup's share of the result, and the slice that it is at.
struct Task { batch: u32, top: u32, left: u32, rows: u32, columns: u32, first: u32, steps: u32 }

fn inFours(count: u32) -> u32 { return (count + 3u) & ~3u; }

// Where the left side's copy has an element. Four rows lie together, in the order that is quicker to copy.
fn leftPlace(fourth: u32, row: u32, step: u32) -> u32 {
  return fourth * (4u * SLICE) + select(step * 4u + row, row * SLICE + step, A_ALONG_K);
}

// Both copies are filled up with zeros to whole fours.
fn copyLeft(task: Task, local: u32) {
  if (A_ALONG_K) {
    for (var row = 0u; row < inFours(task.rows); row++) {
      for (var step = 0u; step < task.steps; step += 4u) {
        var value = 0.0;
        if (step + local < task.steps) { value = loadA(task.batch, task.top + min(row, task.rows - 1u), task.first + step + local); }
        leftScratch[leftPlace(row / 4u, row % 4u, step + local)] = value;
      }
    }
    return;
  }
  for (var step = 0u; step < inFours(task.steps); step++) {
    for (var row = 0u; row < task.rows; row += 4u) {
      var value = 0.0;
      if ((row + local < task.rows) & (step < task.steps)) { value = loadA(task.batch, task.top + row + local, task.first + step); }
      leftScratch[leftPlace(row / 4u, local, step)] = value;
    }
  }
}

fn copyFour(task: Task, step: u32, column: u32, local: u32) {
  var value = 0.0;
  if ((column + local < task.columns) & (step < task.steps)) { value = loadB(task.batch, task.first + step, task.left + column + local); }
  rightScratch[column / 8u][step][(column & 4u) + local] = value;
}

fn copyRight(task: Task, local: u32) {
  let columns = (task.columns + 7u) & ~7u;
  if (B_BY_ROWS) {
    for (var step = 0u; step < inFours(task.steps); step++) {
      for (var column = 0u; column < columns; column += 4u) { copyFour(task, step, column, local); }
    }
    return;
  }
  for (var column = 0u; column < columns; column += 4u) {
    for (var step = 0u; step < inFours(task.steps); step++) { copyFour(task, step, column, local); }
  }
}

// The loops' limits are repeated as constants, so that no index needs a check.
fn multiply(task: Task, isFirst: bool, local: u32) {
  for (var eighth = 0u; eighth < min((task.columns + 7u) / 8u, MOST_COLUMNS / 8u); eighth++) {
    for (var fourth = 0u; fourth < min((task.rows + 3u) / 4u, MOST_ROWS / 4u); fourth++) {
      var sums: array<array<f32, 2>, 4>;
      if (!isFirst) {
        for (var row = 0u; row < 4u; row++) { // unroll
          sums[row][0] = sumsScratch[4u * fourth + row][8u * eighth + local];
          sums[row][1] = sumsScratch[4u * fourth + row][8u * eighth + local + 4u];
        }
      }
      for (var turn = 0u; turn < min((task.steps + 3u) / 4u, SLICE / 4u); turn++) {
        for (var step = 0u; step < 4u; step++) { // unroll
          let low = rightScratch[eighth][4u * turn + step][local];
          let high = rightScratch[eighth][4u * turn + step][local + 4u];
          for (var row = 0u; row < 4u; row++) { // unroll
            let factor = leftScratch[leftPlace(fourth, row, 4u * turn + step)];
            sums[row][0] = addTerm(factor, low, sums[row][0]);
            sums[row][1] = addTerm(factor, high, sums[row][1]);
          }
        }
      }
      for (var row = 0u; row < 4u; row++) { // unroll
        sumsScratch[4u * fourth + row][8u * eighth + local] = sums[row][0];
        sumsScratch[4u * fourth + row][8u * eighth + local + 4u] = sums[row][1];
      }
    }
  }
}

fn work(group: vec3u, local: u32) {
  let top = group.y * given.height;
  let left = group.x * given.width;
  let begin = group.z / given.batches * given.span;
  let end = min(begin + given.span, given.depth);
  let rows = min(given.rows - top, given.height);
  let columns = min(given.columns - left, given.width);
  for (var first = begin; first < end; first += SLICE) {
    let task = Task(group.z % given.batches, top, left, rows, columns, first, min(end - first, SLICE));
    copyLeft(task, local);
    copyRight(task, local);
    workgroupBarrier();
    multiply(task, first == begin, local);
    workgroupBarrier();
  }
  for (var row = 0u; row < rows; row++) {
    for (var column = 0u; column < columns; column += 4u) {
      if (column + local < columns) { store(group.z, top + row, left + column + local, sumsScratch[row][column + local]); }
    }
  }
}
