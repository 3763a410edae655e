// Has each construct that the tensor kernels use. The driver fills in SIDE and LANES.
enable f16, subgroups, chromium_experimental_subgroup_matrix;

var<workgroup> staged: array<array<vec4u, 256>, 2>;

@diagnostic(off, chromium.subgroup_matrix_uniformity)
@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_index) local: u32) {
  let left = subgroupMatrixLoad<subgroup_matrix_left<f16, SIDE, SIDE>, row_major>(&staged[subgroupBroadcastFirst(local)], 0u, 4u);
  let right = subgroupMatrixLoad<subgroup_matrix_right<f16, SIDE, SIDE>, col_major>(&staged[0], 0u, 4u);
  subgroupMatrixStore<row_major>(&staged[0], 0u, subgroupMatrixMultiplyAccumulate(left, right, subgroup_matrix_result<f32, SIDE, SIDE>()), 8u);
}
