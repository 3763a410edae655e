const show = (id, text) => {
  document.getElementById(id).textContent = text;
};

try {
  const gpu = await weft.init();
  show("adapter", [gpu.info.vendor, gpu.info.architecture, gpu.info.description].join(" ").trim() || "unnamed");
  const scale = await gpu.compile(`
    struct Params { factor: f32 }
    @group(0) @binding(0) var<storage, read> x: array<f32>;
    @group(0) @binding(1) var<storage, read_write> y: array<f32>;
    @group(0) @binding(2) var<uniform> params: Params;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
      y[id.x] = x[id.x] * params.factor;
    }`);
  const x = await gpu.upload(new Float32Array([1, 2, 3]));
  const y = await gpu.alloc({ type: "f32", length: 3 });
  await gpu.dispatch(scale, { x, y, params: { factor: 2 } }, { threads: 3 });
  show("result", `[${(await gpu.readback(y)).join(", ")}]`);
} catch (error) {
  show("result", error.message);
}
