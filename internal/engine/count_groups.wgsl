// Turns a count on the GPU into the uniform of a counted entry point, and the workgroup counts of its
// dispatch. The workgroups are folded into rows, since an axis has only so many.
struct Count { workgroupSize: vec3u, most: u32, isSigned: u32, ofThreads: u32 }
struct Plan { fold: vec3u, groups: vec3u, threads: vec3u, dispatched: vec3u }

@group(0) @binding(0) var<storage, read> given: u32;
@group(0) @binding(1) var<storage, read_write> plan: Plan;
@group(0) @binding(2) var<uniform> count: Count;

// It cannot overflow, as (n + d - 1) / d could.
fn divideUp(n: u32, d: u32) -> u32 { return n / d + u32(n % d != 0); }

@compute @workgroup_size(1)
fn main() {
  let n = select(given, 0u, count.isSigned != 0 && bitcast<i32>(given) < 0);
  let size = count.workgroupSize;
  var groups = min(n, 0xffffffffu / size.x);
  plan.threads = vec3u(groups, 1, 1) * size;
  if (count.ofThreads != 0) {
    groups = divideUp(n, size.x);
    plan.threads = vec3u(n, 1, 1);
  }
  let rows = max(divideUp(groups, count.most), 1u);
  let layers = divideUp(rows, count.most);
  plan.groups = vec3u(groups, 1, 1);
  plan.dispatched = vec3u(divideUp(groups, rows), divideUp(rows, layers), layers);
  plan.fold = vec3u(plan.dispatched.xy, rows);
}
