import { Handle } from "../bridge.ts";
import { atMost, expected, isRecord, options } from "../check.ts";
import type { DType } from "../computed.ts";
import { rejecting, throwing } from "../errors.ts";
import { inner, Resource } from "../resource.ts";
import type { TensorContext } from "../tensor/context.ts";
import { type Operand, operand, operandOrNumber, readGiven, type Tensor } from "../tensor/tensor.ts";

/** An input or an output, as the model's file declares it. */
export interface ModelValue {
  readonly name: string;
  /** The type of its tensors on this device. It is null if the file does not say. */
  readonly dtype: DType | null;
  /** Each size is a number, the name of a symbol, or null for any. The whole is null if the file does not say. */
  readonly shape: readonly (number | string | null)[] | null;
}

/** Tensors by name. A plain value stands for an input of one element. */
export type ModelInputs = Record<string, Operand | boolean | bigint>;

export interface CallOptions {
  /** Tensors to use in place of some of the model's own. */
  weights?: Record<string, Tensor>;
}

/** @internal What Go says of a model. */
export interface Description {
  inputs: ModelValue[];
  outputs: ModelValue[];
  weights: string[];
}

const unknownName = -1;

const placesOf = (names: readonly string[]) => new Map(names.map((name, place) => [name, place]));

/** A bigint that a number would round is far more than any input can hold, and is refused for that. */
function encodeInput(context: TensorContext, op: string, name: string, value: unknown): [number, number] {
  const isPlain = typeof value === "boolean" || typeof value === "bigint";
  return operandOrNumber(context, op, name, isPlain ? Number(value) : value);
}

function frozen(values: ModelValue[]): readonly ModelValue[] {
  for (const value of values) Object.freeze(Object.freeze(value).shape);
  return Object.freeze(values);
}

/** An ONNX model, with its weights on the GPU. */
export class Model extends Resource {
  readonly inputs: readonly ModelValue[];
  readonly outputs: readonly ModelValue[];
  /** The float tensors that `call` can replace, by name. They last until the model is disposed. */
  readonly weights: Readonly<Record<string, Tensor>>;
  readonly #context: TensorContext;
  readonly #inputPlaces: Map<string, number>;
  readonly #weightPlaces: Map<string, number>;

  /** @internal */
  constructor(context: TensorContext, handle: number, { inputs, outputs, weights }: Description, tensors: Tensor[]) {
    super(context, handle);
    this.#context = context;
    this.inputs = frozen(inputs);
    this.outputs = frozen(outputs);
    this.weights = Object.freeze(Object.fromEntries(tensors.map((tensor, i) => [weights[i], tensor])));
    this.#inputPlaces = placesOf(inputs.map(({ name }) => name));
    this.#weightPlaces = placesOf(weights);
  }

  /** @internal A message that refuses one can then say what it is. */
  get [Symbol.toStringTag](): string {
    return "Model";
  }

  /**
   * Queues the model's work, and gives its outputs by name. They are in no scope. It reads values back only
   * where a shape or a branch rests on them.
   */
  run(inputs: ModelInputs): Promise<Record<string, Tensor>> {
    const op = "run";
    return rejecting(op, () => {
      atMost(op, 1, arguments);
      const { bridge, streamId } = this.#context;
      return this.#complete(bridge.apply("startModel", [streamId, ...this.#encodeInputs(op, inputs)]));
    });
  }

  async #complete(id: number): Promise<Record<string, Tensor>> {
    const context = this.#context;
    const { bridge, stream, streamId } = context;
    // Holding the stream keeps its handle valid.
    const run = Object.assign(new Handle(bridge, id), { stream });
    try {
      // Go gives a promise of a readback, or 0. The last await also leaves the caller's scope.
      while (await bridge.call<Promise<true> | 0>("resumeModel", streamId, run.id));
      await bridge.call("modelRelief", streamId);
      return this.#named(bridge.call("finishModel", streamId, run.id));
    } finally {
      run.release();
    }
  }

  /**
   * The model as tensor operations: it is lazy, and works under `grad`, `vmap` and `record`. It refuses a model
   * that `run` would have to read back for.
   */
  call(inputs: ModelInputs, given?: CallOptions): Record<string, Tensor> {
    const op = "call";
    return throwing(op, () => {
      atMost(op, 2, arguments);
      const { bridge, streamId } = this.#context;
      const { weights = {} } = options(op, given, ["weights"]);
      const replaced = this.#encode(op, "the weights", weights, this.#weightPlaces, operand);
      return this.#named(bridge.apply("callModel", [streamId, ...this.#encodeInputs(op, inputs), ...replaced]));
    });
  }

  /** Frees the weights and the plans, after the runs that have begun. */
  override dispose(): void {
    Handle.releaseAll([this, ...Object.values(this.weights)].map((resource) => resource[inner]));
  }

  #encodeInputs(op: string, inputs: unknown): unknown[] {
    const encoded = this.#encode(op, "the inputs", inputs, this.#inputPlaces, encodeInput);
    return [this[inner].on(this.#context.bridge, op, "the model"), ...encoded];
  }

  /** A name goes as its place, which is cheaper than text, unless the model lacks it. */
  #encode(op: string, what: string, named: unknown, places: Map<string, number>, encode: typeof operand): unknown[] {
    if (!isRecord(named)) expected(op, what, "an object of tensors by name", named);
    const entries = Object.entries(named);
    const encoded: unknown[] = [entries.length];
    for (const [name, value] of entries) {
      const place = places.get(name);
      if (place === undefined) encoded.push(unknownName, name);
      else encoded.push(place);
      encoded.push(...encode(this.#context, op, `'${name}'`, value));
    }
    return encoded;
  }

  #named(count: number): Record<string, Tensor> {
    const { tensors } = readGiven(this.#context, count);
    return Object.fromEntries(tensors.map((tensor, i) => [(this.outputs[i] as ModelValue).name, tensor]));
  }
}
