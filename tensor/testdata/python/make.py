"""Writes the files beside it. It needs numpy, ml_dtypes and safetensors."""
import io
import json
import os

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

os.chdir(os.path.dirname(os.path.abspath(__file__)))
grid = np.array([[1, -2, 3], [-4, 5, -6]])
pairs = grid + 0.5j

types = {
    "bf16": ml_dtypes.bfloat16, "f16": np.float16, "e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2,
    "f32": np.float32, "f64": np.float64, "i8": np.int8, "i16": np.int16, "i64": np.int64,
}
tensors = {"signed." + name: grid.astype(dtype) for name, dtype in types.items()}
tensors |= {"u8": np.array([0, 7, 255], np.uint8), "u16": np.array([65535], np.uint16), "complex": pairs.astype(np.complex64)}
save_file(tensors, "types.safetensors", metadata={"format": "np", "note": "é \"😀\""})

shards = {"model-1.safetensors": {"a": grid.astype(np.float32)}, "model-2.safetensors": {"b": grid.astype(np.int8)}}
for name, shard in shards.items():
    save_file(shard, name)
with open("model.index.json", "w") as file:
    weight_map = {tensor: name for name, shard in shards.items() for tensor in shard}
    json.dump({"metadata": {"total_size": 30}, "weight_map": weight_map}, file, indent=2)
    file.write("\n")

with open("two.npy", "wb") as file:
    np.save(file, np.asfortranarray(pairs))
    np.save(file, grid.astype(">i2"))

arrays = {"grid": grid, "layer.pairs": pairs.astype(np.complex64), "none": np.zeros((0, 2), np.uint8)}
np.savez("stored.npz", **arrays)
np.savez_compressed("compressed.npz", **arrays)


class Pipe(io.RawIOBase):
    """A file that cannot seek, in which each member's size comes after its data."""

    def __init__(self, file):
        self.write = file.write


with open("piped.npz", "wb") as file:
    np.savez_compressed(Pipe(file), **arrays)

# Every number is then in its zip64 field, as in a file past 4 GB.
import zipfile
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 0
np.savez("zip64.npz", **arrays)
