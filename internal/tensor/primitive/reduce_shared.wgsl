// Reduces a few long rows of given.length places, each of which may be a quad of elements. given.shares
// workgroups take turns along row y. They post their sums, which are WORDS words each, and count themselves
// off. The last to do so adds up those sums, always in one order. It waits for no workgroup, only for words
// that are already on their way.

var<workgroup> finishedBefore: u32;

// Every thread is a lane of the row.
fn joinThreads(local: u32, own: Sum) -> Sum { return joinLanes(own, local, local, THREADS, 1u); }

fn sumOfShare(row: u32, share: u32, local: u32) -> Sum {
  return sumOfLane(row, 0u, share * ITEMS * THREADS + local, given.length, THREADS, given.shares * ITEMS * THREADS);
}

// On the board, a note's room for each row's counter comes first.
fn noteOf(row: u32, share: u32, word: u32) -> u32 { return given.rows + (row * WORDS + word) * given.shares + share; }

// A thread looks for its NOTES sums side by side.
fn sumOfNotes(row: u32, local: u32) -> Sum {
  var sum: Sum;
  for (var isWhole = false; !isWhole;) {
    var halves: array<array<vec2u, WORDS>, NOTES>; // unroll
    for (var i = 0u; i < NOTES; i++) { // unroll
      for (var word = 0u; word < WORDS; word++) { // unroll
        halves[i][word] = look(noteOf(row, min(local + i * THREADS, given.shares - 1u), word));
      }
    }
    sum = identity();
    isWhole = true;
    for (var i = 0u; i < NOTES; i++) { // unroll
      var words = vec4u();
      for (var word = 0u; word < WORDS; word++) { // unroll
        isWhole &= isPosted(halves[i][word]);
        words[word] = wordOf(halves[i][word]);
      }
      if (local + i * THREADS < given.shares) { sum = combine(sum, sumOfWords(words)); }
    }
  }
  return sum;
}

fn work(group: vec3u, local: u32) {
  let row = group.y;
  let sum = joinThreads(local, sumOfShare(row, group.x, local));
  if (local == 0u) {
    startCounter(row);
    for (var word = 0u; word < WORDS; word++) { // unroll
      post(noteOf(row, group.x, word), wordsOfSum(sum)[word]);
    }
    finishedBefore = countOff(row);
  }
  if (workgroupUniformLoad(&finishedBefore) + 1u < given.shares) { return; }

  let total = joinThreads(local, sumOfNotes(row, local));
  if (local == 0u) { give(row, 0u, 0u, total); }
}
