// Lets a visitor give a picture to an example.

/** Draws a file on a canvas whose longer side is at most `longest`. Unlike createImageBitmap, an image element reads SVG. */
export async function decode(file, longest) {
  const image = new Image();
  image.src = URL.createObjectURL(file);
  try {
    await image.decode();
  } catch {
    throw new Error(`${file.name} is not a picture that this browser can read.`);
  } finally {
    URL.revokeObjectURL(image.src);
  }
  // An SVG need not have a size, and loses nothing by growing.
  const [width, height] = [image.naturalWidth || longest, image.naturalHeight || longest];
  const fit = longest / Math.max(width, height);
  const scale = file.type === "image/svg+xml" ? fit : Math.min(fit, 1);
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** Calls `open` with each file that is chosen in `picker`, or dropped or pasted on the page. */
export function acceptFiles(picker, open) {
  const openFirst = (files) => files.length > 0 && open(files[0]);
  picker.disabled = false;
  picker.onchange = () => openFirst(picker.files);
  document.addEventListener("paste", (event) => openFirst(event.clipboardData.files));
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    openFirst(event.dataTransfer.files);
  });
}
