// The page's side of the CPU device: it fetches the compiler, and runs it in workers.
import { WeftError } from "../errors.ts";
import type { Files } from "../files.ts";
import { type Help, type Lead, type Message, post } from "./port.ts";
import { hasWorkers, type Receive, startThread, type Thread, usableThreads } from "./threads.ts";

export interface CpuSettings {
  threads: number | undefined;
  check: boolean;
  nonFinite: boolean;
}

/** weft-cpu.wasm, with the workers' script that it carries. */
interface Compiler {
  module: WebAssembly.Module;
  script: string;
}

let compiler: Promise<Compiler> | undefined;

/** Fetches it once, and tries again after a failure. */
export function loadCompiler(files: Files): Promise<Compiler> {
  if (compiler) return compiler;
  compiler = files.load("init", "weft-cpu.wasm", async (module) => {
    const [section] = WebAssembly.Module.customSections(module, WORKER_SECTION);
    if (!section) throw new Error("it lacks this version's script");
    return { module, script: new TextDecoder().decode(section) };
  });
  compiler.catch(() => {
    compiler = undefined;
  });
  return compiler;
}

/** What internal/driver/remote talks through. */
export class Port {
  /** The worker's first message. */
  greeting: Message | undefined;
  readonly #threads: Thread[] = [];
  #receive: Receive = () => undefined;
  /** The worker answers each message with one. While it owes any, it keeps Node's process alive. */
  #unanswered = 0;

  private constructor(private readonly onStop: Set<() => void>) {
    onStop.add(this.close);
  }

  /** `onStop` is what to call if the page's own Go stops. */
  static async open(files: Files, settings: CpuSettings, onStop: Set<() => void>): Promise<Port> {
    if (!hasWorkers()) {
      throw new WeftError("unavailable", "init", "the CPU device needs workers: in Node, update to 20.16 or later");
    }
    const loaded = await loadCompiler(files);
    const port = new Port(onStop);
    try {
      port.greeting = await new Promise((resolve, reject) => {
        port.#receive = (message) => (typeof message === "string" ? reject(message) : resolve(message as Message));
        port.#start(loaded, settings);
      });
    } catch (cause) {
      port.close();
      throw new WeftError("load", "init", `the CPU device's worker did not start: ${cause}`, { cause });
    }
    return port;
  }

  /** The page starts the helpers too, so that it can end them while their leader is busy. */
  #start({ module, script }: Compiler, { threads, check, nonFinite }: CpuSettings): void {
    const leader = startThread(script, (message) => {
      if (--this.#unanswered === 0) leader.unref?.();
      this.#receive(message);
    });
    this.#threads.push(leader);
    const helpers: MessagePort[] = [];
    const count = check ? 1 : usableThreads(threads);
    while (this.#threads.length < count) {
      const helper = startThread(script, (failure) => this.#receive(failure));
      this.#threads.push(helper);
      helper.unref?.();
      const { port1, port2 } = new MessageChannel();
      helper.postMessage({ leader: port1 } satisfies Help, [port1]);
      helpers.push(port2);
    }
    this.#unanswered++;
    leader.postMessage({ compiler: module, check, nonFinite, helpers } satisfies Lead, helpers);
  }

  listen(receive: Receive): void {
    this.#receive = receive;
  }

  post(message: Message): void {
    const [leader] = this.#threads;
    if (!leader) return;
    if (this.#unanswered++ === 0) leader.ref?.();
    post(leader, message);
  }

  readonly close = (): void => {
    this.onStop.delete(this.close);
    this.#receive = () => undefined;
    for (const thread of this.#threads.splice(0)) thread.terminate();
  };
}
