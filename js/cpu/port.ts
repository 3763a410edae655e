// What passes between the page and the CPU device's workers.

/** A script with its bulk data, as internal/driver/remote writes it. */
export type Message = Uint8Array<ArrayBuffer>[];

/** The first message to the worker that runs the device. */
export interface Lead {
  compiler: WebAssembly.Module;
  check: boolean;
  nonFinite: boolean;
  /** The ways to the workers that help it. */
  helpers: MessagePort[];
}

/** The only message from the page to a worker that helps. */
export interface Help {
  leader: MessagePort;
}

/** Either end of the way between the page and a worker, in a browser or in Node. */
export interface Endpoint {
  postMessage(message: unknown, transfer: Transferable[]): void;
}

/** Gives the arrays away, which copies nothing. */
export function post(to: Endpoint, message: Message): void {
  to.postMessage(
    message,
    message.map((array) => array.buffer),
  );
}
