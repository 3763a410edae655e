// Shares a dispatch's workgroups among threads with one memory. internal/driver/cpu decides how.
//
// The leader never waits for a helper to arrive, only for those that have joined in to finish. So a helper
// that is still starting, or has yet to get the kernel, costs nothing.

/** A kernel's function. */
type Run = (parameters: number, scratch: number, first: number, count: number) => void;

/** What a helper gets first. Each later letter has a kernel to learn, or with no module one to forget. */
interface Welcome {
  memory: WebAssembly.Memory;
  board: SharedArrayBuffer;
  thread: number;
}
type Letter = Welcome | { id: number; module?: WebAssembly.Module };

/** The board starts with the numbers of the current dispatch. */
type Job = [
  id: number,
  pages: number,
  parameters: number,
  scratch: number,
  scratchSize: number,
  groups: number,
  chunk: number,
  threads: number,
];
const jobLength = 8;

// The signals that follow them.
/** 1 while helpers may join in. */
const open = 0;
/** How many have. */
const joined = 1;
const chunksTaken = 2;
const failed = 3;
/** How many letters each helper has been sent. */
const letters = 4;
/** Each helper sleeps on a word of its own, at this index plus its number. */
const bells = 4;

/** A thread looks this often before it sleeps, some 100 µs in all, since dispatches come close together. */
const spins = 20_000;

function readBoard(board: SharedArrayBuffer): { job: Float64Array; signals: Int32Array } {
  const job = new Float64Array(board, 0, jobLength);
  return { job, signals: new Int32Array(board, job.byteLength) };
}

function awaitChange(signals: Int32Array, index: number, from: number): void {
  for (let spin = 0; spin < spins; spin++) if (Atomics.load(signals, index) !== from) return;
  Atomics.wait(signals, index, from);
}

/** Runs chunks until none is left, and returns how many workgroups this thread ran. */
function takeChunks(signals: Int32Array, run: Run, job: Job, thread: number): number {
  const [, , parameters, scratch, scratchSize, groups, chunk] = job;
  for (let ran = 0; ; ) {
    const first = Atomics.add(signals, chunksTaken, 1) * chunk;
    if (first >= groups) return ran;
    const count = Math.min(chunk, groups - first);
    run(parameters, scratch + thread * scratchSize, first, count);
    ran += count;
  }
}

/** A shared memory reserves all its addresses at once, and a phone may not have 4 GiB of them. */
function reserveMemory(): WebAssembly.Memory | undefined {
  for (let maximum = 65536; maximum >= 4096; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: 1, maximum, shared: true });
    } catch {
      // Try less.
    }
  }
  return undefined;
}

/** The leader's side. */
export class Crew {
  readonly threads: number;
  readonly #helpers: readonly MessagePort[];
  readonly #job: Float64Array;
  readonly #signals: Int32Array;
  #lastId = 0;

  /** Gives undefined if the leader has to work alone. */
  static of(helpers: readonly MessagePort[]): Crew | undefined {
    const memory = helpers.length > 0 ? reserveMemory() : undefined;
    return memory && new Crew(memory, helpers);
  }

  private constructor(
    readonly memory: WebAssembly.Memory,
    helpers: readonly MessagePort[],
  ) {
    this.threads = helpers.length + 1;
    this.#helpers = helpers;
    const board = new SharedArrayBuffer(8 * jobLength + 4 * (bells + this.threads));
    ({ job: this.#job, signals: this.#signals } = readBoard(board));
    this.#send((thread) => ({ memory, board, thread }));
  }

  #ring(thread: number): void {
    Atomics.add(this.#signals, bells + thread, 1);
    Atomics.notify(this.#signals, bells + thread);
  }

  #send(letterTo: (thread: number) => Letter): void {
    Atomics.add(this.#signals, letters, 1);
    for (const [index, helper] of this.#helpers.entries()) {
      helper.postMessage(letterTo(index + 1));
      this.#ring(index + 1);
    }
  }

  /** Returns the number by which the helpers know a kernel. */
  learn(module: WebAssembly.Module): number {
    const id = ++this.#lastId;
    this.#send(() => ({ id, module }));
    return id;
  }

  forget(id: number): void {
    this.#send(() => ({ id }));
  }

  /** Returns the milliseconds that the job would take one thread, judged by the leader's own share. */
  run(run: Run, ...job: Job): number {
    const signals = this.#signals;
    const [, , , , , groups, , threads] = job;
    this.#job.set(job);
    Atomics.store(signals, chunksTaken, 0);
    Atomics.store(signals, open, 1);
    for (let thread = 1; thread < threads; thread++) this.#ring(thread);
    const start = performance.now();
    let milliseconds: number;
    try {
      const ran = takeChunks(signals, run, job, 0);
      milliseconds = ((performance.now() - start) * groups) / Math.max(ran, 1);
    } finally {
      Atomics.store(signals, open, 0);
      for (let busy = Atomics.load(signals, joined); busy > 0; busy = Atomics.load(signals, joined)) {
        awaitChange(signals, joined, busy);
      }
    }
    if (Atomics.exchange(signals, failed, 0)) throw new Error("a kernel failed on one of the threads");
    return milliseconds;
  }
}

/** A helper's side. It sleeps between jobs, and so has to be told when a letter is waiting. */
export function help(leader: MessagePort): void {
  leader.onmessage = ({ data }: MessageEvent<Welcome>) => {
    const helper = new Helper(data);
    leader.onmessage = ({ data }) => helper.read(data);
    helper.serve();
  };
}

class Helper {
  readonly #memory: WebAssembly.Memory;
  readonly #thread: number;
  readonly #job: Float64Array;
  readonly #signals: Int32Array;
  readonly #kernels = new Map<number, Run>();
  #lettersRead = 1;
  #pages = 0;

  constructor({ memory, board, thread }: Welcome) {
    this.#memory = memory;
    this.#thread = thread;
    ({ job: this.#job, signals: this.#signals } = readBoard(board));
  }

  read({ id, module }: Exclude<Letter, Welcome>): void {
    this.#lettersRead++;
    if (module) {
      const { exports } = new WebAssembly.Instance(module, { env: { memory: this.#memory } });
      this.#kernels.set(id, exports.run as Run);
    } else {
      this.#kernels.delete(id);
    }
    this.serve();
  }

  /** Returns when there is a letter to read. */
  serve(): void {
    const signals = this.#signals;
    for (;;) {
      const rings = Atomics.load(signals, bells + this.#thread);
      if (Atomics.load(signals, letters) !== this.#lettersRead) return;
      Atomics.add(signals, joined, 1);
      try {
        if (Atomics.load(signals, open)) this.#work();
      } catch {
        Atomics.store(signals, failed, 1);
      }
      Atomics.sub(signals, joined, 1);
      Atomics.notify(signals, joined);
      awaitChange(signals, bells + this.#thread, rings);
    }
  }

  #work(): void {
    const job = Array.from(this.#job) as Job;
    const [id, pages, , , , , , threads] = job;
    const run = this.#kernels.get(id);
    if (!run || this.#thread >= threads) return;
    // This brings the thread's own idea of the memory's size up to date.
    if (pages !== this.#pages) this.#pages = this.#memory.grow(0);
    takeChunks(this.#signals, run, job, this.#thread);
  }
}
