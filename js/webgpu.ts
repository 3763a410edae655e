// WebGPU's types for the public declarations. TypeScript 5 has them only with @webgpu/types, which
// later versions do not need, so a program may or may not have them.

type Declared<Name extends string, Otherwise = object> =
  typeof globalThis extends Record<Name, { prototype: infer T }> ? T : Otherwise;

export type WebGpuDevice = Declared<"GPUDevice">;
export type WebGpuBuffer = Declared<"GPUBuffer">;
export type WebGpuTexture = Declared<"GPUTexture", { createView(): unknown }>;
export type PowerPreference = "high-performance" | "low-power";
