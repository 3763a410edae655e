// The work of the kernels beside this file, as plain loops.

export function blur(x, y, side) {
  const radius = 3;
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      let sum = 0;
      for (let down = -radius; down <= radius; down++) {
        const start = Math.min(Math.max(row + down, 0), side - 1) * side;
        for (let across = -radius; across <= radius; across++) {
          sum += x[start + Math.min(Math.max(column + across, 0), side - 1)];
        }
      }
      y[row * side + column] = sum / 49;
    }
  }
}

export function fractal(_, y, side) {
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const cx = (column / side) * 3 - 2;
      const cy = (row / side) * 3 - 1.5;
      let zx = 0;
      let zy = 0;
      let turns = 0;
      while (turns < 256 && zx * zx + zy * zy < 4) {
        const next = zx * zx - zy * zy + cx;
        zy = 2 * zx * zy + cy;
        zx = next;
        turns++;
      }
      y[row * side + column] = turns;
    }
  }
}

export function reduction(x, y) {
  for (let group = 0; group < y.length; group++) {
    let sum = 0;
    for (let i = 256 * group; i < 256 * group + 256; i++) sum += x[i];
    y[group] = sum;
  }
}

export function bodies(x, y) {
  for (let own = 0; own < x.length; own += 4) {
    const [ownX, ownY, ownZ] = [x[own], x[own + 1], x[own + 2]];
    let [pullX, pullY, pullZ] = [0, 0, 0];
    for (let i = 0; i < x.length; i += 4) {
      const dx = x[i] - ownX;
      const dy = x[i + 1] - ownY;
      const dz = x[i + 2] - ownZ;
      const nearness = 1 / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
      const strength = x[i + 3] * nearness * nearness * nearness;
      pullX += dx * strength;
      pullY += dy * strength;
      pullZ += dz * strength;
    }
    y.set([pullX, pullY, pullZ], own);
  }
}

export function tiles(x, y, side) {
  y.fill(0);
  for (let row = 0; row < side; row++) {
    for (let k = 0; k < side; k++) {
      const factor = x[row * side + k];
      for (let column = 0; column < side; column++) y[row * side + column] += factor * x[k * side + column];
    }
  }
}
