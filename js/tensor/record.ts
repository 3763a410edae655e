import { Handle } from "../bridge.ts";
import { Buffer, bufferId } from "../buffer.ts";
import { callable, expected } from "../check.ts";
import { HandleStandIn } from "../dispatch.ts";
import { tagOf, type WeftError } from "../errors.ts";
import { enableUsing } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import type { Tree } from "./gradient.ts";
import type { Optimizer } from "./optimizer.ts";
import { scope, synchronous } from "./scope.ts";
import { make, makeOne, operands, Tensor } from "./tensor.ts";
import { leavesOf, mapLeaves, outline, withLeaves } from "./tree.ts";

const op = "record";

/** The arguments of a replay: a number may stand for any tensor that has no axes. */
export type Replayed<A> = { [K in keyof A]: A[K] extends Tensor ? Tensor | number : A[K] };

/** A recorded function. Disposing it frees what the recording holds. */
export type Recorded<A extends unknown[], R> = ((...args: Replayed<A>) => R) & Disposable & { dispose(): void };

/** @internal What JavaScript must know of one run of a recorded function. Go has all the rest. */
export class Capture {
  /** The optimisers that a replay advances. */
  readonly stepped = new Set<Optimizer<Tree>>();
  /** What the function returned, with `true` for each tensor. */
  result: unknown;
  #lent: Tensor[] = [];

  /** Notes tensors that no scope frees, and that last until the function has been recorded. */
  lend(tensors: readonly Tensor[]): void {
    this.#lent = this.#lent.concat(tensors);
  }

  end(): void {
    for (const tensor of this.#lent.splice(0)) tensor.dispose();
  }
}

/** The function's tapes for one arrangement of arrays and objects. Go tells them apart by their shapes. */
interface Tapes {
  handle: Handle;
  /** By the tape's ID. */
  captures: Capture[];
}

// What Go may give in place of a tape's ID.
const notRecorded = -1;
const transformed = -2;

function isHandle(leaf: unknown): boolean {
  return /^GPU(TextureView|ExternalTexture|Sampler)$/.test(tagOf(leaf));
}

function encodeArguments(context: TensorContext, leaves: readonly unknown[]): unknown[] {
  const kinds = "a tensor, a buffer, a number, a texture view, a sampler, or an array or object of them";
  const encoded: unknown[] = [leaves.length];
  for (const leaf of leaves) {
    if (typeof leaf === "number") encoded.push(0, leaf);
    else if (leaf instanceof Tensor) encoded.push(leaf.handleOn(context.bridge, op), 0);
    else if (leaf instanceof Buffer) encoded.push(bufferId(context, op, "", leaf), 0);
    else if (isHandle(leaf)) encoded.push(Number.NaN, 0, leaf);
    else expected(op, "each argument", kinds, leaf);
  }
  return encoded;
}

function asNumber(tensor: Tensor, value: number): Tensor {
  tensor.recordedNumber = value;
  return tensor;
}

/** Runs the function on stand-ins. Nothing that it does takes effect. */
function capture(context: TensorContext, tapes: Tapes, args: unknown[], fn: (...args: never[]) => unknown): void {
  const { bridge } = context;
  const made = new Capture();
  const buffers: Buffer[] = [];
  let handle = 0;
  let refusal: WeftError | undefined;
  try {
    scope(context, op, () => {
      const { number, tensors } = make(context, op, [tapes.handle.id, ...encodeArguments(context, leavesOf(args))]);
      handle = number;
      context.capture = made;
      context.onRefused = (error) => {
        refusal ??= error;
      };
      let next = 0;
      const standIns = mapLeaves(args, (leaf) => {
        if (leaf instanceof Buffer) return buffers[buffers.push(leaf.standIn(bridge.call("standIn", handle))) - 1];
        if (isHandle(leaf)) return new HandleStandIn(context, bridge.call("standIn", handle));
        const tensor = tensors[next++] as Tensor;
        return typeof leaf === "number" ? asNumber(tensor, leaf) : tensor;
      });
      const result = synchronous(op, fn(...(standIns as never[])));
      if (refusal) throw refusal;
      const returned = leavesOf(result).filter((leaf) => leaf !== undefined);
      const encoded = operands(context, op, "all that the function returns", returned);
      made.result = mapLeaves(result, (leaf) => leaf && true);
      tapes.captures[bridge.apply<number>("finishRecord", [context.streamId, handle, ...encoded])] = made;
    });
  } finally {
    context.capture = context.onRefused = undefined;
    if (handle !== 0) bridge.release([handle]);
    for (const buffer of buffers) buffer.retire();
    made.end();
  }
}

/** Inside another recording, or a transform, the function just runs, and that takes its work. */
function runInside(context: TensorContext, args: unknown[], fn: (...args: never[]) => unknown): unknown {
  return scope(context, op, () => {
    const leaves = leavesOf(args);
    encodeArguments(
      context,
      leaves.filter((leaf) => !(leaf instanceof HandleStandIn)),
    );
    const given = leaves.map((leaf) =>
      typeof leaf === "number" ? asNumber(makeOne(context, "number", [leaf]), leaf) : leaf,
    );
    return fn(...(withLeaves(args, given) as never[]));
  });
}

/** @internal */
export function record<A extends unknown[], R>(context: TensorContext, fn: (...args: A) => R): Recorded<A, R> {
  callable(op, "the argument", fn);
  const { bridge } = context;
  const body = fn as unknown as (...args: never[]) => unknown;
  const byOutline = new Map<string, Tapes>();

  const tapesFor = (args: unknown[]): Tapes => {
    const key = outline(args);
    let tapes = byOutline.get(key);
    if (!tapes) {
      tapes = { handle: new Handle(bridge, bridge.call("recorded", context.streamId), byOutline), captures: [] };
      byOutline.set(key, tapes);
    }
    return tapes;
  };

  const call = (...args: unknown[]): unknown => {
    if (context.capture) return runInside(context, args, body);
    const tapes = tapesFor(args);
    const replay = () => make(context, "replay", [tapes.handle.id, ...encodeArguments(context, leavesOf(args))]);
    let played = replay();
    if (played.number === transformed) return runInside(context, args, body);
    if (played.number === notRecorded) {
      capture(context, tapes, args, body);
      played = replay();
    }
    const { stepped, result } = tapes.captures[played.number] as Capture;
    for (const optimizer of stepped) optimizer.forget();
    let next = 0;
    return mapLeaves(result, (leaf) => leaf && played.tensors[next++]);
  };

  const recorded = Object.assign(call, {
    dispose(): void {
      for (const { handle } of byOutline.values()) handle.release();
      byOutline.clear();
    },
  });
  enableUsing(recorded);
  return recorded as unknown as Recorded<A, R>;
}
