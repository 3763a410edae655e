// Prints the size of each download in brotli, and fails if one is over its limit.
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { brotliCompress } from "node:zlib";

const limitsInKB = { "weft.wasm": 1200, "weft-onnx.wasm": 300, "weft-kernels.wasm": 760, "weft-cpu.wasm": 1000 };

async function check([name, limit]) {
  const { length } = await promisify(brotliCompress)(await readFile(new URL(`../../dist/${name}`, import.meta.url)));
  const size = Math.ceil(length / 1000);
  console.log(`${name} is ${size} KB in brotli, and may be ${limit}`);
  if (size > limit) process.exitCode = 1;
}

await Promise.all(Object.entries(limitsInKB).map(check));
