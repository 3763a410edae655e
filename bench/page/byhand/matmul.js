const repeat = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join("\n");

/**
 * A tiled product that fetches the next slice while it multiplies this one: 128 × 128 a workgroup and
 * 8 × 8 a thread, or if `small` 32 × 32 and 4 × 4. `a`, `b` and `store` are WGSL in z, m, k, n and sum,
 * over the arrays of f32 that `reads` and `writes` name, in the order of their bindings.
 */
export function product([batch, rows, depth, columns], { reads, writes, a, b, store, aAlongK = true, bAlongK, small }) {
  const [quads, side] = small ? [1, 8] : [2, 16];
  const tile = 4 * quads * side;
  const place = (alongK) =>
    alongK ? "vec2u(local % 8, local / 8)" : `vec2u(local / ${tile / 4}, local % ${tile / 4})`;
  const eachSum = (line) => repeat(4 * quads, (i) => repeat(quads, (j) => line(`sum${i}_${j}`, i >> 2, i % 4, j)));
  const source = `
    ${[...reads, ...writes].map((name, i) => `@group(0) @binding(${i}) var<storage, ${i < reads.length ? "read" : "read_write"}> ${name}: array<f32>;`).join("\n")}
    var<workgroup> tileA: array<array<vec4f, ${tile / 4 + 1}>, 8>;
    var<workgroup> tileB: array<array<vec4f, ${tile / 4 + 1}>, 8>;
    const spread = vec4u(0, 1, 2, 3) * ${tile / 4};
    fn oneA(z: u32, m: u32, k: u32) -> f32 { return ${a}; }
    fn oneB(z: u32, k: u32, n: u32) -> f32 { return ${b}; }
    fn put(z: u32, m: u32, n: u32, sum: f32) { if (m < ${rows} && n < ${columns}) { ${store}; } }
    fn fourA(z: u32, top: u32, at: u32) -> vec4f {
      let m = min(top + spread, vec4u(${rows - 1}));
      let k = min(at, ${depth - 1});
      return vec4f(oneA(z, m.x, k), oneA(z, m.y, k), oneA(z, m.z, k), oneA(z, m.w, k));
    }
    fn fourB(z: u32, left: u32, at: u32) -> vec4f {
      let n = min(left + spread, vec4u(${columns - 1}));
      let k = min(at, ${depth - 1});
      return vec4f(oneB(z, k, n.x), oneB(z, k, n.y), oneB(z, k, n.z), oneB(z, k, n.w));
    }
    @compute @workgroup_size(${side * side})
    fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
      let corner = group.xy * ${tile};
      let own = vec2u(local % ${side}, local / ${side});
      let atA = ${place(aAlongK)};
      let atB = ${place(bAlongK)};
      ${eachSum((sum) => `var ${sum} = vec4f();`)}
      var nextA = fourA(group.z, corner.y + atA.y, atA.x);
      var nextB = fourB(group.z, corner.x + atB.y, atB.x);
      for (var k = 0u; k < ${depth}; k += 8) {
        tileA[atA.x][atA.y] = select(vec4f(), nextA, k + atA.x < ${depth});
        tileB[atB.x][atB.y] = nextB;
        workgroupBarrier();
        nextA = fourA(group.z, corner.y + atA.y, k + 8 + atA.x);
        nextB = fourB(group.z, corner.x + atB.y, k + 8 + atB.x);
        ${repeat(
          8,
          (k) => `{
            ${repeat(quads, (q) => `let a${q} = tileA[${k}][own.y + ${q * side}]; let b${q} = tileB[${k}][own.x + ${q * side}];`)}
            ${eachSum((sum, q, lane, j) => `${sum} = fma(vec4f(a${q}[${lane}]), b${j}, ${sum});`)}
          }`,
        )}
        workgroupBarrier();
      }
      ${eachSum((sum, q, lane, j) =>
        repeat(
          4,
          (i) =>
            `put(group.z, corner.y + own.y + ${q * side} + spread[${lane}], corner.x + own.x + ${j * side} + spread[${i}], ${sum}[${i}]);`,
        ),
      )}
    }`;
  return { source, workgroups: [Math.ceil(columns / tile), Math.ceil(rows / tile), batch] };
}
