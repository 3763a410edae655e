// Spreads a thread's run of consecutive words over the banks of workgroup memory.
fn skew(at: u32) -> u32 { return at + at / 32u; }

// A tile is eight elements a thread. Skewed, it takes a little more room.
const TILE = 8u * THREADS;
const SKEWED_TILE = TILE + TILE / 32u;
const SKEWED_THREADS = THREADS + RUNS;

// The threads are summed in RUNS runs of 16.
var<workgroup> threadSums: array<Sum, SKEWED_THREADS>;
var<workgroup> runSums: array<Sum, RUNS>;

struct Scanned { before: Sum, total: Sum }

// The sum of the values of the threads before this one, and the sum of all. The kernel declares Sum,
// and passes a barrier before it calls this again.
fn scanThreads(local: u32, value: Sum) -> Scanned {
  threadSums[local + local / 16u] = value;
  workgroupBarrier();
  if (local < RUNS) {
    var sum = Sum();
    for (var i = 0u; i < 16u; i++) { // unroll
      let own = threadSums[local * 17u + i];
      threadSums[local * 17u + i] = sum;
      sum += own;
    }
    runSums[local] = sum;
  }
  workgroupBarrier();
  var before = Sum();
  var total = Sum();
  for (var run = 0u; run < RUNS; run++) { // unroll
    before = select(before, total, run == local / 16u);
    total += runSums[run];
  }
  return Scanned(before + threadSums[local + local / 16u], total);
}
