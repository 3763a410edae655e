import { assert, equal, onCpu, pageTest, range, rejects } from "./kit.js";

/** Every pixel differs, and unless it is opaque, so does its alpha. */
function painted(width, height, opaque = true) {
  const pixels = range(width * height * 4, (i) => (opaque && i % 4 === 3 ? 255 : (i * 37 + 11) % 256));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels), width, height), 0, 0);
  return canvas;
}

async function image(attributes, inPage = false) {
  const element = Object.assign(new Image(), attributes);
  if (inPage) document.body.append(element);
  await element.decode();
  return element;
}

function svg(size) {
  const shapes = '<rect width="4" height="2" fill="red"/><rect x="3" y="1" width="3" height="3" fill="blue"/>';
  return `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" ${size}>${shapes}</svg>`)}`;
}

/** A JPEG whose EXIF block says to turn it by a quarter. */
async function turnedJpeg() {
  const jpeg = await new Promise((resolve) => painted(8, 4).toBlob(resolve, "image/jpeg"));
  const exif = [0xff, 0xe1, 0, 34, ...new TextEncoder().encode("Exif\0\0MM"), 0, 42, 0, 0, 0, 8];
  const orientation = [0, 1, 0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, 6, 0, 0, 0, 0, 0, 0];
  return URL.createObjectURL(new Blob([jpeg.slice(0, 2), new Uint8Array([...exif, ...orientation]), jpeg.slice(2)]));
}

const png = (...size) => painted(...size).toDataURL();
const frame = (options) => new VideoFrame(painted(8, 4), { timestamp: 0, ...options });
const visibleRect = { x: 2, y: 2, width: 4, height: 2 };
const planar = (options) =>
  new VideoFrame(new Uint8Array(range(48, (i) => 40 + i * 3)), {
    format: "I420",
    codedWidth: 8,
    codedHeight: 4,
    timestamp: 0,
    ...options,
  });

const pictures = {
  "an image": () => image({ src: png(5, 3) }),
  "a translucent image": () => image({ src: png(5, 3, false) }),
  "an image with a density of 2": () => image({ srcset: `${png(4, 4)} 2x` }),
  "a translucent image with a density of 3": () => image({ srcset: `${png(7, 5, false)} 3x` }),
  "an image with a density of a half": () => image({ srcset: `${png(4, 3)} 0.5x` }),
  "an image in a picture element": async () => {
    const parent = document.createElement("picture");
    parent.append(Object.assign(document.createElement("source"), { srcset: `${png(6, 4)} 2x` }), new Image());
    parent.lastChild.src = png(1, 1);
    await new Promise((resolve) => parent.lastChild.addEventListener("load", resolve));
    return parent.lastChild;
  },
  "an image with sizes": () => image({ sizes: "5px", srcset: `${png(12, 7)} 12w` }, true),
  "an image with a width": () => image({ src: png(5, 3), width: 10, height: 2 }, true),
  "an SVG": () => image({ src: svg('width="6" height="4"') }),
  "an SVG with a width": () => image({ src: svg('width="6" height="4"'), width: 12, height: 8 }, true),
  "an SVG with a density": () => image({ srcset: `${svg('width="6" height="4"')} 2x` }),
  "a turned JPEG": async () => image({ src: await turnedJpeg() }),
  "a turned JPEG with a density": async () => image({ srcset: `${await turnedJpeg()} 2x` }),
  "a translucent canvas": () => painted(5, 3, false),
  "a premultiplied bitmap": () => createImageBitmap(painted(5, 3, false), { premultiplyAlpha: "premultiply" }),
  "a bitmap of a turned JPEG": async () => createImageBitmap(await image({ src: await turnedJpeg() })),
  "a frame with a visible part": () => frame({ visibleRect }),
  "a frame with a display size": () => frame({ displayWidth: 16, displayHeight: 6 }),
  "a frame with a small display size": () => frame({ displayWidth: 4, displayHeight: 2 }),
  "a turned frame": () => frame({ rotation: 90, flip: true }),
  "a planar frame": () => planar(),
  "a planar frame with a visible part": () => planar({ visibleRect }),
  "a planar frame with a display size": () => planar({ displayWidth: 16, displayHeight: 6 }),
  "a turned planar frame": () => planar({ rotation: 270 }),
  "P3 image data": () =>
    new ImageData(new Uint8ClampedArray([200, 100, 50, 255, 10, 200, 30, 255]), 2, 1, { colorSpace: "display-p3" }),
};

/** Without a GPU, Chromium's bitmap of a planar frame is not turned, and that of a stretched frame is filtered in another way. */
async function bitmapOf(picture) {
  if (!onCpu || !(picture instanceof VideoFrame)) return createImageBitmap(picture);
  const canvas = new OffscreenCanvas(picture.displayWidth, picture.displayHeight);
  canvas.getContext("2d").drawImage(picture, 0, 0);
  return createImageBitmap(canvas);
}

pageTest("every kind of picture gives the pixels of its bitmap", async (gpu) => {
  for (const [name, make] of Object.entries(pictures)) {
    const picture = await make();
    const bitmap = await bitmapOf(picture);
    const uploading = gpu.upload(picture);
    picture.close?.();
    const [got, want] = await Promise.all([uploading, gpu.upload(bitmap)]);
    equal([name, got.width, got.height], [name, bitmap.width, bitmap.height]);
    const [pixels, wanted] = await Promise.all([gpu.readback(got), gpu.readback(want)]);
    // A bitmap is premultiplied, which rounds the colours of translucent pixels.
    const near = (value, i) => Math.abs(value - wanted[i]) * (wanted[i - (i % 4) + 3] / 255) <= 1.5;
    assert(pixels.every(near), `${name}: got ${pixels}, want ${wanted}`);
  }
});

pageTest("an image with a density is copied whole, before the call returns", async (gpu) => {
  const canvas = painted(4, 4);
  const element = await image({ srcset: `${canvas.toDataURL()} 2x` });
  const uploading = gpu.upload(element);
  element.srcset = png(1, 1);
  equal(await gpu.readback(await uploading), [...canvas.getContext("2d").getImageData(0, 0, 4, 4).data]);
  await rejects(gpu.upload(Object.assign(new Image(), { srcset: "data:, 2x" })), "argument", "not loaded");
});
