@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4f>;

@compute @workgroup_size(64)
fn bodies(@builtin(global_invocation_id) id: vec3u) {
  let own = x[id.x].xyz;
  var pull = vec3f();
  for (var i = 0u; i < arrayLength(&x); i++) {
    let apart = x[i].xyz - own;
    let nearness = inverseSqrt(dot(apart, apart) + 0.01);
    pull += apart * (x[i].w * nearness * nearness * nearness);
  }
  y[id.x] = vec4f(pull, 0);
}
