import { Buffer, bufferId, type Data } from "./buffer.ts";
import { WeftError } from "./errors.ts";
import { isImage } from "./picture.ts";
import { inner } from "./resource.ts";
import type { Stream } from "./stream.ts";

/** Gives a buffer what its `restore` returns. Go puts the calls of `restoring` before those made meanwhile. */
export async function refill(buffer: Buffer, restoring: Stream): Promise<void> {
  const op = "recover";
  const context = restoring[inner];
  const idOf = (): number => bufferId(context, op, "", buffer);
  const awaited = (): boolean => !buffer.disposed && context.bridge.call("awaitsRestore", idOf());
  let fresh: Buffer | undefined;
  try {
    if (!awaited()) return;
    const data = await Buffer.specOf(buffer).restore?.();
    if (!awaited()) return;
    // By way of an upload, so that the callback can return whatever made the buffer in the first place.
    fresh = await restoring.upload(data as Data, { type: buffer.type });
    if (fresh.byteLength !== buffer.byteLength) {
      const what = isImage(data) ? "an image" : "data";
      throw new WeftError("argument", op, `restore gave ${what} of ${fresh.length} elements for ${buffer}`);
    }
    if (awaited()) await restoring.copy(fresh, buffer);
  } finally {
    fresh?.dispose();
    if (!buffer.disposed) context.bridge.notify("endRestore", idOf());
  }
}
