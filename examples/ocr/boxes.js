// Turns the detector's map of chances into a box around each line of text.

/**
 * A rectangle with its centre at x and y, turned clockwise by an angle in radians.
 * @typedef {{ x: number, y: number, width: number, height: number, angle: number }} Box
 */

const leastChance = 0.3;
const leastMeanChance = 0.6;
const thinnest = 3;

/** Gives each patch of touching pixels that may be text, as a list of their places. */
function* patchesIn(chances, stride) {
  const isOpen = Uint8Array.from(chances, (chance) => chance > leastChance);
  for (let first = isOpen.indexOf(1); first >= 0; first = isOpen.indexOf(1, first)) {
    const patch = [];
    const reach = (place) => {
      if (!isOpen[place]) return;
      isOpen[place] = 0;
      patch.push(place);
    };
    reach(first);
    // The loop also visits the places that it adds.
    for (const place of patch) {
      reach(place - stride);
      reach(place + stride);
      if (place % stride > 0) reach(place - 1);
      if ((place + 1) % stride > 0) reach(place + 1);
    }
    yield patch;
  }
}

/** The first and the last pixel of each of a patch's rows. A box around those holds all the rest. */
function outlineOf(patch, stride) {
  const rows = new Map();
  for (const place of patch) {
    const [x, y] = [place % stride, Math.floor(place / stride)];
    const [left, right] = rows.get(y) ?? [x, x];
    rows.set(y, [Math.min(left, x), Math.max(right, x)]);
  }
  return [...rows].flatMap(([y, ends]) => ends.map((x) => ({ x: x + 0.5, y: y + 0.5 })));
}

function rotated({ x, y }, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { x: x * cos - y * sin, y: x * sin + y * cos };
}

/** @returns {Box} */
function boxAround(points, angle) {
  const upright = points.map((point) => rotated(point, -angle));
  const [xs, ys] = [upright.map(({ x }) => x), upright.map(({ y }) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const centre = rotated({ x: (left + right) / 2, y: (top + bottom) / 2 }, angle);
  return { ...centre, width: right - left + 1, height: bottom - top + 1, angle };
}

const areaOf = ({ width, height }) => width * height;

function smallestBoxAround(points) {
  let best = boxAround(points, 0);
  for (let degrees = -45; degrees < 45; degrees += 0.5) {
    const box = boxAround(points, (degrees * Math.PI) / 180);
    if (areaOf(box) < areaOf(best)) best = box;
  }
  return best;
}

/**
 * @param {Float32Array} chances Rows of `stride` pixels.
 * @param {number} scale The size of the map, as a multiple of the picture's.
 * @returns {Box[]} In the picture's pixels.
 */
export function boxesIn(chances, stride, scale) {
  const boxes = [];
  for (const patch of patchesIn(chances, stride)) {
    if (patch.reduce((sum, place) => sum + chances[place], 0) / patch.length < leastMeanChance) continue;
    const { x, y, width, height, angle } = smallestBoxAround(outlineOf(patch, stride));
    if (Math.min(width, height) < thinnest) continue;
    // The detector was trained to mark only the core of a line. With too little margin, spaces are misread.
    const margin = (width * height) / (width + height);
    const grown = (size) => (size + 2 * margin) / scale;
    boxes.push({ x: x / scale, y: y / scale, width: grown(width), height: grown(height), angle });
  }
  return boxes;
}

/** The same rectangle, for text that is turned by a number of right angles. @param {Box} box */
function turned(box, quarters) {
  const angle = box.angle + (quarters * Math.PI) / 2;
  return quarters % 2 === 0 ? { ...box, angle } : { ...box, angle, width: box.height, height: box.width };
}

/** The ways that a box's text may lie, with the likeliest first, on a page that is turned by an angle. @param {Box} box */
export function waysUp(box, pageAngle) {
  const isTall = box.height > 1.5 * box.width;
  const along = isTall ? turned(box, 1) : box;
  const ways = [along, turned(along, 2)];
  if (Math.cos(along.angle - pageAngle) < 0) ways.reverse();
  // A tall box may also be one narrow letter.
  return isTall ? [...ways, box] : ways;
}

/** @param {Box[]} boxes */
export function longestFirst(boxes) {
  const lengthOf = ({ width, height }) => Math.max(width, height);
  return boxes.toSorted((a, b) => lengthOf(b) - lengthOf(a));
}

/** Groups lines into rows, from the top and from the left, as the longest line would have the page held. */
export function inReadingOrder(lines) {
  const [longest] = lines.toSorted((a, b) => b.box.width - a.box.width);
  const placeOf = ({ box }) => rotated(box, -longest.box.angle);
  const rows = [];
  for (const line of lines.toSorted((a, b) => placeOf(a).y - placeOf(b).y)) {
    const [first] = rows.at(-1) ?? [];
    const isBeside = first && placeOf(line).y - placeOf(first).y < Math.min(first.box.height, line.box.height) / 2;
    if (isBeside) rows.at(-1).push(line);
    else rows.push([line]);
  }
  return rows.map((row) => row.sort((a, b) => placeOf(a).x - placeOf(b).x));
}
