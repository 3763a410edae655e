// An overflow of the stack inside Go would unwind its runtime in the middle of a step, and it could
// never run again. So a call first makes sure of room, by calling a function with a large frame.
//
// An engine checks a frame's size in one step, whether or not the frame is then used. A JavaScript
// function would have to fill its frame, which takes longer than the call that it guards.
//
//   (import "weft" "give" (func $give (result v128 ...)))  ;; a thousand values, or 16 KB
//   (import "weft" "next" (func $next (param i32)))
//   (func (export "check") (param $never i32)
//     (if (local.get $never) (then (call $give) unreachable))
//     (call $next (local.get $never)))
//
// A larger frame takes milliseconds to compile. So several instances call each other, which also keeps an
// engine from merging their frames.

/** Each throws the engine's own error if the stack is too full. */
export interface StackChecks {
  call(): void;
  /** It asks for less, so that code whose call has just been refused can still clean up. */
  release(): void;
}

/** What every WebAssembly module starts with: four magic bytes and a version. */
export const wasmHeader = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

function leb128(n: number): number[] {
  return n < 128 ? [n] : [128 + (n % 128), ...leb128(n >> 7)];
}

function counted(items: (number | number[])[]): number[] {
  return [...leb128(items.length), ...items.flat()];
}

function section(id: number, ...entries: number[][]): number[] {
  return [id, ...counted(counted(entries))];
}

function name(text: string): number[] {
  return counted([...new TextEncoder().encode(text)]);
}

function assemble(): Uint8Array<ArrayBuffer> {
  const sections = { type: 1, import: 2, function: 3, export: 7, code: 10 };
  const type = { func: 0x60, none: 0x40, i32: 0x7f, v128: 0x7b };
  const op = { unreachable: 0x00, if: 0x04, end: 0x0b, call: 0x10, localGet: 0x20 };
  const functionKind = 0;
  const [givingType, checkingType] = [0, 1] as const;
  const [give, next, check, nothing] = [0, 1, 2, 3] as const;
  const none = counted([]);
  const never = [op.localGet, 0];
  return new Uint8Array([
    ...wasmHeader,
    ...section(
      sections.type,
      [type.func, ...none, ...counted(Array(1000).fill(type.v128))],
      [type.func, ...counted([type.i32]), ...none],
    ),
    ...section(
      sections.import,
      [...name("weft"), ...name("give"), functionKind, givingType],
      [...name("weft"), ...name("next"), functionKind, checkingType],
    ),
    ...section(sections.function, [checkingType], [checkingType]),
    ...section(sections.export, [...name("check"), functionKind, check], [...name("nothing"), functionKind, nothing]),
    ...section(
      sections.code,
      counted([
        ...none,
        ...never,
        op.if,
        type.none,
        op.call,
        give,
        op.unreachable,
        op.end,
        ...never,
        op.call,
        next,
        op.end,
      ]),
      counted([...none, op.end]),
    ),
  ]);
}

type Check = (never: number) => void;

export async function createStackChecks(): Promise<StackChecks> {
  const module = await WebAssembly.compile(assemble());
  const give = (): void => undefined;
  const around = (next: Check) =>
    new WebAssembly.Instance(module, { weft: { give, next } }).exports as Record<"check" | "nothing", Check>;
  const deeper = (frames: number, check: Check): Check =>
    frames > 0 ? deeper(frames - 1, around(check).check) : check;
  // The innermost call stays in WebAssembly, where it is cheaper.
  const for48KB = deeper(3, around(give).nothing);
  const for80KB = deeper(2, for48KB);
  return { call: () => for80KB(0), release: () => for48KB(0) };
}
