// Makes functions of the signatures in operations.ts.
import { atMost, expected, options, refuse } from "../check.ts";
import { typed } from "../errors.ts";
import type { TensorContext } from "./context.ts";
import { type Encoder, type Encoding, encoders } from "./encoders.ts";
import { signatures } from "./operations.ts";
import { readFirst, readGiven, Tensor } from "./tensor.ts";
import { isPlain } from "./tree.ts";

interface Parameter {
  name: string;
  kind: keyof typeof encoders;
  /** It stands for an argument that is left out. */
  fallback?: unknown;
  choices?: readonly string[];
}

/** @internal An operation, as the table has it. */
export interface Signature {
  name: string;
  owner: "tensor" | "gpu" | "random" | "linalg";
  positional?: readonly Parameter[];
  /** These come in a last argument, an object. */
  options?: readonly Parameter[];
  /** The names of its results, if it has several. */
  results?: readonly string[];
  /** It gives an array of tensors. */
  givesList?: boolean;
  /** Its public function is written by hand, and calls this one. */
  byHand?: boolean;
}

type Operation = (context: TensorContext, self: Tensor | undefined, args: readonly unknown[]) => unknown;

const listKinds: readonly Parameter["kind"][] = ["integers", "axesOrAll", "axesOrLast"];

/** An axis that is left out needs no `undefined` before the options. */
function withoutAxis({ name: op, options: named }: Signature, axisAt: number, args: readonly unknown[]) {
  const given = args[axisAt] as object;
  if ("axis" in given || "axes" in given) refuse(op, `the axis is no option: give it as argument ${axisAt + 1}`);
  const isOptions = named !== undefined && Object.keys(given).length > 0 && args.length === axisAt + 1;
  return isOptions ? [...args.slice(0, axisAt), undefined, given] : args;
}

/** A parameter that is ready for use. All have the same members, which makes them quick to read. */
interface Slot {
  name: string;
  encoder: Encoder;
  fallback: unknown;
  choices: readonly string[] | undefined;
}

function slotOf({ name, kind, fallback, choices }: Parameter): Slot {
  return { name, encoder: encoders[kind], fallback, choices };
}

function encode(call: Encoding, { name, encoder, fallback, choices }: Slot, value: unknown): void {
  encoder(call, name, value === undefined ? fallback : value, choices);
}

function operationOf(signature: Signature, code: number): Operation {
  const { name: op, positional = [], options: named = [], results, givesList } = signature;
  const optionNames = named.map(({ name }) => name);
  const restAt = positional.findIndex(({ kind }) => kind === "ranges" || kind === "restTensors");
  const axisAt = positional.findIndex(({ name }) => name === "axis" || name === "axes");
  const takesOneList = positional.length === 1 && positional.every(({ kind }) => listKinds.includes(kind));
  const arity = positional.length + (named.length > 0 ? 1 : 0);
  const [slots, optionSlots] = [positional.map(slotOf), named.map(slotOf)];
  const givesOne = !givesList && !results;

  return (context, self, given) => {
    const call: Encoding = { context, op, self, numbers: [code, context.streamId], temporary: undefined };
    try {
      let args = restAt < 0 ? given : [...given.slice(0, restAt), given.slice(restAt)];
      if (axisAt >= 0 && isPlain(args[axisAt])) args = withoutAxis(signature, axisAt, args);
      if (takesOneList && args.length > 1 && args.every((arg) => typeof arg === "number")) {
        refuse(op, `several numbers go in an array: write ${op}([${args.join(", ")}])`);
      }
      atMost(op, arity, args);
      if (self) encoders.tensor(call, "this", self);
      for (let i = 0; i < slots.length; i++) encode(call, slots[i] as Slot, args[i]);
      if (named.length > 0) {
        const values = options(op, args[positional.length] as Record<string, unknown>, optionNames);
        for (const option of optionSlots) encode(call, option, values[option.name]);
      }
      const count = context.bridge.pass<number>(context.bridge.codes.operate as number, call.numbers);
      if (givesOne) return readFirst(context);
      const { tensors } = readGiven(context, count);
      return results ? Object.fromEntries(results.map((name, i) => [name, tensors[i]])) : tensors;
    } catch (thrown) {
      throw typed(op, thrown);
    } finally {
      call.temporary?.dispose();
    }
  };
}

const operations = new Map(signatures.map((signature, code) => [signature, operationOf(signature, code)]));

/** @internal Runs an operation whose public function is written by hand. */
export function operate(context: TensorContext, name: string, args: readonly unknown[]): Tensor {
  const signature = signatures.find((candidate) => candidate.name === name) as Signature;
  return (operations.get(signature) as Operation)(context, undefined, args) as Tensor;
}

function defineAll(
  owner: Signature["owner"],
  target: object,
  wrap: (operation: Operation, op: string) => unknown,
): void {
  for (const [{ name, owner: own, byHand }, operation] of operations) {
    if (own === owner && !byHand) {
      Object.defineProperty(target, name, { value: wrap(operation, name), writable: true, configurable: true });
    }
  }
}

/** @internal Gives tensors their operations. */
export function defineMethods(): void {
  defineAll(
    "tensor",
    Tensor.prototype,
    (operation, op) =>
      function (this: unknown, ...args: unknown[]): unknown {
        if (!(this instanceof Tensor)) expected(op, "this", "a tensor", this);
        return operation(Tensor.contextOf(this), this, args);
      },
  );
}

/** @internal Gives `target` the operations of an owner. `contextOf` takes the `this` of a call. */
export function defineFunctions<T>(
  owner: Exclude<Signature["owner"], "tensor">,
  target: T & object,
  contextOf: (self: T) => TensorContext,
): T {
  defineAll(
    owner,
    target,
    (operation) =>
      function (this: T, ...args: unknown[]): unknown {
        return operation(contextOf(this), undefined, args);
      },
  );
  return target;
}
