// Left alone, Chromium notices finished work only about every 3 ms, but it also looks on each submit.
// So while a readback waits, its queue is given empty ones. They change when a result arrives, never
// what it is. internal/driver/browser/nudge.go does the same for Go programs.

// Work that is finished at once has been read back by then.
const firstNudgeMs = 0.3;
const shortestGapMs = 0.15;
// Past this, a late result matters less than a busy thread, so timers take over from messages.
const longWaitMs = 16;

/** Nudges queues for as long as something waits for them. */
export class Nudger {
  readonly #waits = new Set<{ queue: GPUQueue }>();
  /** When the latest wait began, and when the next nudge is due. */
  #since = 0;
  #due = 0;
  #spins = true;
  #port: MessagePort | undefined;
  #posted = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** A software adapter needs the cores for the work itself, so it gets only timers. */
  until(queue: GPUQueue, finished: Promise<unknown>, software: boolean): void {
    const wait = { queue };
    const stop = () => {
      this.#waits.delete(wait);
      if (this.#waits.size === 0) clearTimeout(this.#timer);
    };
    finished.then(stop, stop);
    this.#waits.add(wait);
    this.#since = performance.now();
    this.#due = this.#since + firstNudgeMs;
    this.#spins = !software;
    this.#schedule(0);
  }

  #schedule(waited: number): void {
    clearTimeout(this.#timer);
    if (this.#spins && waited < longWaitMs) this.#post();
    else this.#timer = setTimeout(() => this.#tick(), Math.max(1, waited / 16));
  }

  /** A message comes back at once, where a timer takes a millisecond or more. */
  #post(): void {
    if (this.#posted) return;
    this.#posted = true;
    this.#port ??= this.#openChannel();
    this.#port.postMessage(undefined);
  }

  #openChannel(): MessagePort {
    const { port1, port2 } = new MessageChannel();
    for (const port of [port1, port2]) {
      port.onmessage = () => {
        // The ports take turns, because Node empties one before it does anything else.
        this.#port = port;
        this.#posted = false;
        this.#tick();
      };
      // Node's ports keep the process alive.
      (port as { unref?(): void }).unref?.();
    }
    return port1;
  }

  #tick(): void {
    if (this.#waits.size === 0 || globalThis.document?.hidden) return;
    const now = performance.now();
    const waited = now - this.#since;
    if (now >= this.#due) {
      for (const queue of new Set(Array.from(this.#waits, (wait) => wait.queue))) queue.submit([]);
      this.#due = Math.max(now, this.#due + Math.max(shortestGapMs, waited / 32));
    }
    this.#schedule(waited);
  }
}
