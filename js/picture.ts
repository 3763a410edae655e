import { tagOf } from "./errors.ts";

type Size = [width: number, height: number];

/** The size in pixels of an image, a canvas or a video frame, or undefined for anything else. */
export function imageSize(data: unknown): Size | undefined {
  const sizes = data as Record<string, number>;
  const read = (width: string, height: string): Size => [sizes[width] ?? 0, sizes[height] ?? 0];
  switch (tagOf(data)) {
    case "ImageData":
    case "ImageBitmap":
    case "HTMLCanvasElement":
    case "OffscreenCanvas":
      return read("width", "height");
    case "HTMLImageElement":
      return sizeWithoutDensity(data as HTMLImageElement) ?? read("naturalWidth", "naturalHeight");
    case "HTMLVideoElement":
      return read("videoWidth", "videoHeight");
    case "VideoFrame":
      return read("displayWidth", "displayHeight");
    default:
      return undefined;
  }
}

/** A srcset divides an image's natural size by its density. Only a frame tells the real one without a wait. */
function sizeWithoutDensity(image: HTMLImageElement): Size | undefined {
  const mayHaveDensity = image.srcset !== "" || image.parentElement?.localName === "picture";
  const loaded = image.naturalWidth > 0 || image.naturalHeight > 0;
  if (!mayHaveDensity || !loaded) return undefined;
  const frame = new VideoFrame(image, { timestamp: 0 });
  const size = imageSize(frame);
  frame.close();
  return size;
}
