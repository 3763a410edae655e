import { tagOf } from "./errors.ts";
import type { WebGpuTexture } from "./webgpu.ts";

const pictureTags = /^(ImageData|ImageBitmap|HTML(Canvas|Image|Video)Element|OffscreenCanvas|VideoFrame)$/;

export function isTexture(value: unknown): value is WebGpuTexture {
  return tagOf(value) === "GPUTexture";
}

/** Whether it is a texture, an image, a canvas or a video frame. */
export function isImage(value: unknown): boolean {
  return isTexture(value) || pictureTags.test(tagOf(value));
}
