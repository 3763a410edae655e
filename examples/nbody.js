// Every star pulls on every other. The picture never leaves the GPU.
const source = `
  struct Star { at: vec2f, speed: vec2f }
  @group(0) @binding(0) var<storage> before: array<Star>;
  @group(0) @binding(1) var<storage, read_write> after: array<Star>;
  @group(0) @binding(2) var<storage, read_write> light: array<atomic<u32>>;
  override side: u32;

  @compute @workgroup_size(64)
  fn main(@builtin(global_invocation_id) id: vec3u) {
    var star = before[id.x];
    var pull = vec2f();
    for (var i = 0u; i < arrayLength(&before); i++) {
      let gap = before[i].at - star.at;
      pull += gap * pow(dot(gap, gap) + 0.002, -1.5);
    }
    star.speed += 0.004 * pull / f32(arrayLength(&before));
    star.at += 0.004 * star.speed;
    after[id.x] = star;
    if (all(abs(star.at) < vec2f(1))) {
      let pixel = vec2u((star.at + 1) / 2 * f32(side));
      atomicAdd(&light[pixel.y * side + pixel.x], 1u);
    }
  }`;

/** @param {import("weft").Gpu} gpu @param {HTMLCanvasElement} canvas @param {number} count */
export async function createGalaxy(gpu, canvas, count, side = 384) {
  const kernel = await gpu.compile(source, { constants: { side } });
  const stars = Array.from({ length: count }, () => {
    const [r, turn] = [0.7 * Math.sqrt(Math.random()), 2 * Math.PI * Math.random()];
    const [x, y] = [r * Math.cos(turn), r * Math.sin(turn)];
    return { at: [x, y], speed: [-1.8 * y, 1.8 * x] };
  });
  let before = await gpu.upload(stars, { type: kernel.types.Star });
  let after = await gpu.alloc({ type: kernel.types.Star, length: count });
  const light = await gpu.alloc({ type: "u32", length: side * side });
  // The fewer the stars, the brighter each.
  const tint = gpu.tensor([-0.45, -0.7, -1.4].map((n) => n * Math.max(8000 / count, 1)));

  return function frame() {
    gpu.clear(light);
    gpu.dispatch(kernel, { before, after, light }, { threads: count });
    [before, after] = [after, before];
    gpu.scope(() => {
      const dark = gpu.tensor(light, [side, side, 1]).mul(tint).exp();
      gpu.draw(dark, canvas, { range: [1, 0] });
    });
    return gpu.synchronize();
  };
}
