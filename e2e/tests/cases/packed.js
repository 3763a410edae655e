import { byHand } from "./table.js";

byHand("f32", {
  quantize: [(m) => m.add(1).quantize({ bits: 4, block: 2 }).slice(1), [3], [5, 7, 6]],
  decodeFloats: [(m) => m.slice(0).cast("u32").add(0x37).decodeFloats("f8e4m3fn"), [3], [1.25, 1, 1.125]],
});
