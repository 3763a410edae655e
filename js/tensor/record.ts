import { Handle } from "../bridge.ts";
import { Buffer, bufferId } from "../buffer.ts";
import { callable, expected, refuse } from "../check.ts";
import { enableUsing } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import type { Tree } from "./gradient.ts";
import type { Optimizer } from "./optimizer.ts";
import { scope, synchronous } from "./scope.ts";
import { make, operands, Tensor } from "./tensor.ts";
import { leavesOf, mapLeaves, outline, withLeaves } from "./tree.ts";

const op = "record";

/** The arguments of a replay: a number may stand for any tensor that has no axes. */
export type Replayed<A> = { [K in keyof A]: A[K] extends Tensor ? Tensor | number : A[K] };

/** A recorded function. Disposing it frees what the recording holds. */
export type Recorded<A extends unknown[], R> = ((...args: Replayed<A>) => R) & Disposable & { dispose(): void };

/** @internal One capture of a function, for one arrangement of its arguments. */
export class Recording {
  handle: Handle | undefined;
  result: unknown;
  readonly optimizers = new Set<Optimizer<Tree>>();
  readonly #allowed = new WeakSet<Tensor>();

  constructor(readonly context: TensorContext) {}

  /** Whether using the tensor would freeze an optimiser's parameter as it is now. */
  freezes(tensor: Tensor): boolean {
    return this.context.parameters.has(tensor) && !this.#allowed.has(tensor);
  }

  allow(tensors: readonly Tensor[]): void {
    for (const tensor of tensors) this.#allowed.add(tensor);
  }

  /** Returns whether the optimiser is new to the recording. */
  enlist(optimizer: Optimizer<Tree>): boolean {
    return !this.optimizers.has(optimizer) && this.optimizers.add(optimizer).size > 0;
  }
}

function nameOf(leaf: unknown, leaves: unknown[]): string {
  if (leaf instanceof Tensor) return `${leaf.dtype}:${leaf.shape}`;
  // One buffer given twice is recorded as one.
  if (leaf instanceof Buffer) return `${leaf.type}:${leaf.byteLength}:${leaf.kind}#${leaves.indexOf(leaf)}`;
  return expected(op, "each argument", "a tensor, a buffer, a number, or an array or object of them", leaf);
}

/** @internal */
export function record<A extends unknown[], R>(context: TensorContext, fn: (...args: A) => R): Recorded<A, R> {
  callable(op, "the argument", fn);
  const recordings = new Map<string, Recording>();

  const run = (given: unknown[]): R => {
    // A number goes to the GPU, or it would be frozen into the recording.
    const args = mapLeaves(given, (leaf) => (typeof leaf === "number" ? numberAsTensor(context, leaf) : leaf));
    const leaves = leavesOf(args);
    const key = outline(args, (leaf) => nameOf(leaf, leaves));
    // Inside another recording, that one takes the work.
    if (context.recording) return fn(...(args as A));
    const buffers = leaves.filter((leaf) => leaf instanceof Buffer).map((buffer) => bufferId(context, op, "", buffer));
    const inputs = [
      ...operands(
        context,
        op,
        "",
        leaves.filter((leaf) => leaf instanceof Tensor),
      ),
      buffers.length,
      ...buffers,
    ];
    const known = recordings.get(key);
    if (known) {
      const results = make(context, "replay", [known.handle?.id, ...inputs]);
      for (const optimizer of known.optimizers) optimizer.forget();
      return mapLeaves(known.result, (leaf) => (leaf === undefined ? leaf : results.shift())) as R;
    }
    const recording = new Recording(context);
    const result = capture(recording, inputs, (standIns) =>
      fn(...(mapLeaves(args, (leaf) => (leaf instanceof Tensor ? standIns.shift() : leaf)) as A)),
    );
    recordings.set(key, recording);
    return result;
  };

  const recorded = Object.assign((...args: unknown[]): R => scope(context, op, () => run(args)), {
    dispose(): void {
      for (const { handle } of recordings.values()) handle?.release();
      recordings.clear();
    },
  });
  enableUsing(recorded);
  return recorded as unknown as Recorded<A, R>;
}

function numberAsTensor(context: TensorContext, value: number): Tensor {
  if (Number.isInteger(value) && Math.fround(value) !== value) {
    refuse(op, `a number becomes an f32 tensor, which cannot hold ${value}: pass an integer tensor`);
  }
  return context.gpu.tensor(value);
}

function capture<R>(recording: Recording, inputs: number[], body: (standIns: Tensor[]) => R): R {
  const { context } = recording;
  const started = (id: number): void => {
    recording.handle = new Handle(context.bridge, id, recording);
  };
  try {
    const standIns = make(context, op, [...inputs, started]);
    context.recording = recording;
    const result = synchronous(op, body(standIns));
    const leaves = leavesOf(result);
    const results = operands(
      context,
      op,
      "all that the function returns",
      leaves.filter((leaf) => leaf !== undefined),
    );
    context.bridge.apply("finishRecord", [context.streamId, recording.handle?.id, ...results]);
    recording.result = withLeaves(
      result,
      leaves.map((leaf) => leaf && true),
    );
    return result;
  } catch (thrown) {
    recording.handle?.release();
    throw thrown;
  } finally {
    context.recording = undefined;
  }
}
