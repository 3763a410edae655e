// Passes words between the workgroups of a dispatch. Atomics are relaxed, so a word cannot be announced by
// another. It is posted in halves, each under the stamp of this dispatch, which no older word has.

fn post(note: u32, word: u32) {
  atomicStore(&board[2u * note], given.stamp | (word & 0xffffu));
  atomicStore(&board[2u * note + 1u], given.stamp | (word >> 16u));
}

fn look(note: u32) -> vec2u { return vec2u(atomicLoad(&board[2u * note]), atomicLoad(&board[2u * note + 1u])); }

fn isPosted(halves: vec2u) -> bool { return min(halves.x, halves.y) >= given.stamp; }

fn wordOf(halves: vec2u) -> u32 { return (halves.x & 0xffffu) | (halves.y << 16u); }

// A note's room may hold a counter instead, of up to 65,535. Each workgroup starts it before using it.
fn startCounter(note: u32) { atomicMax(&board[2u * note], given.stamp); }

// Returns how many have been counted before.
fn countOff(note: u32) -> u32 { return atomicAdd(&board[2u * note], 1u) - given.stamp; }
