// Reports what the browser's compiler makes of each program: its first error, if it has one.
const adapter = await navigator.gpu.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features] });
device.pushErrorScope("validation");

async function verdict(code) {
  if (code.includes("enable f16;\n") && !device.features.has("shader-f16")) return { untested: true };
  const module = device.createShaderModule({ code });
  const { messages } = await module.getCompilationInfo();
  const error = messages.find(({ type }) => type === "error");
  if (error) return { line: error.lineNum, message: error.message };
  if (!code.includes("override")) return {};
  try {
    await device.createComputePipelineAsync({ layout: "auto", compute: { module } });
    return {};
  } catch ({ message }) {
    return { message };
  }
}

const programs = await (await fetch("/programs.json")).json();
await harness.report(await Promise.all(programs.map(verdict)));
