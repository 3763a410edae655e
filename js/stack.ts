// An overflow of the stack inside Go would unwind its runtime in the middle of a step, and it could
// never run again. So a call first makes sure of room, by calling a function with a large frame.
//
// An engine checks a frame's size in one step, whether or not the frame is then used. A JavaScript
// function would have to fill its frame, which takes longer than the call that it guards.
//
//   (import "weft" "give" (func $give (result v128 ...)))  ;; a thousand values, or 16 KB
//   (import "weft" "take" (func $take (param v128 ...)))
//   (func (export "check") (param $never i32)
//     (if (local.get $never) (then (call $give) (call $give) ... (call $take) (call $take) ...)))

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

function repeat<T>(times: number, item: T): T[] {
  return Array(times).fill(item);
}

function assemble(kilobytes: number): Uint8Array<ArrayBuffer> {
  const sections = { type: 1, import: 2, function: 3, export: 7, code: 10 };
  const type = { func: 0x60, none: 0x40, i32: 0x7f, v128: 0x7b };
  const op = { if: 0x04, end: 0x0b, call: 0x10, localGet: 0x20 };
  const functionKind = 0;
  // Each function has the type of the same index.
  const [give, take, check] = [0, 1, 2] as const;
  const none = counted([]);
  const thousand = counted(repeat(1000, type.v128));
  const calls = [give, take].flatMap((callee) => repeat(kilobytes / 16, [op.call, callee]).flat());
  return new Uint8Array([
    ...wasmHeader,
    ...section(
      sections.type,
      [type.func, ...none, ...thousand],
      [type.func, ...thousand, ...none],
      [type.func, ...counted([type.i32]), ...none],
    ),
    ...section(
      sections.import,
      [...name("weft"), ...name("give"), functionKind, give],
      [...name("weft"), ...name("take"), functionKind, take],
    ),
    ...section(sections.function, [check]),
    ...section(sections.export, [...name("check"), functionKind, check]),
    ...section(sections.code, counted([...none, op.localGet, 0, op.if, type.none, ...calls, op.end, op.end])),
  ]);
}

async function createCheck(kilobytes: number): Promise<() => void> {
  const unused = (): void => undefined;
  const { instance } = await WebAssembly.instantiate(assemble(kilobytes), { weft: { give: unused, take: unused } });
  const check = instance.exports.check as (never: number) => void;
  return () => check(0);
}

export async function createStackChecks(): Promise<StackChecks> {
  const [call, release] = await Promise.all([createCheck(64), createCheck(32)]);
  return { call, release };
}
