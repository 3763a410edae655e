"""Times PyTorch on CUDA for the rows that are named as arguments, and prints their milliseconds as JSON.

Products are in f32 without tensor cores, unless the row is of f16. A row that is not here is left out.
"""

import json
import statistics
import sys
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

BATCH_MS = 50
BATCHES = 5

Work = Callable[[], object]


def noise(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.rand(shape, device="cuda", dtype=dtype) * 2 - 1


def on(function: Callable[..., object], *inputs: Tensor) -> Work:
    return lambda: function(*inputs)


def positive_definite(side: int) -> Tensor:
    places = torch.arange(side, device="cuda")
    return 0.99 ** (places[:, None] - places).abs()


def eigh_and_product(a: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(a)
    return (vectors * values) @ vectors.T


def svd_and_product(a: Tensor) -> Tensor:
    u, s, vh = torch.linalg.svd(a)
    return (u * s) @ vh


def resize(picture: Tensor, size: tuple[int, int], antialias: bool = False) -> Tensor:
    return functional.interpolate(picture.permute(2, 0, 1)[None], size, mode="bilinear", antialias=antialias)


def pool(x: Tensor) -> Tensor:
    return functional.max_pool2d(x, 3, 2, 1)


def pool_gradient(x: Tensor) -> Tensor:
    return torch.autograd.grad(pool(x).square().sum(), x)[0]


def plain_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return (q @ k.mT / 8).softmax(-1) @ v


def places() -> Tensor:
    return torch.randint(50257, (32768,), device="cuda")


def heads() -> list[Tensor]:
    return [noise(1, 16, 4096, 64) for _ in range(3)]


ROWS: dict[str, Callable[[], Work]] = {
    "matmul 4096": lambda: on(torch.matmul, noise(4096, 4096), noise(4096, 4096)),
    "matmul 4096, f16": lambda: on(torch.matmul, *noise(2, 4096, 4096, dtype=torch.float16)),
    "matmul 8×8192×8192": lambda: on(torch.matmul, noise(8, 8192), noise(8192, 8192)),
    "matmul 512": lambda: on(torch.matmul, *noise(2, 512, 512)),
    "1M products of 4×4": lambda: on(torch.matmul, *noise(2, 2**20, 4, 4)),
    "nearest of 256 centres for 1M points of 3": lambda: on(
        lambda x, centres: (x - centres).square().sum(-1).argmin(-1), noise(2**20, 1, 3), noise(256, 3)
    ),
    "softmax 256×50257": lambda: on(lambda x: x.softmax(-1), noise(256, 50257)),
    "attention 16×4096×64": lambda: on(functional.scaled_dot_product_attention, *heads()),
    "attention 16×4096×64, f16": lambda: on(functional.scaled_dot_product_attention, *[x.half() for x in heads()]),
    "attention 16×4096×64, written out": lambda: on(plain_attention, *heads()),
    "causal attention 16×4096×64": lambda: on(
        lambda *inputs: functional.scaled_dot_product_attention(*inputs, is_causal=True), *heads()
    ),
    # The heads that share keys count as four queries of one head.
    "attention, 1 query on 32768 keys": lambda: on(
        functional.scaled_dot_product_attention, noise(1, 8, 4, 128), *noise(2, 1, 8, 32768, 128)
    ),
    "solve 2048": lambda: on(torch.linalg.solve, noise(2048, 2048), noise(2048)),
    "cholesky 2048": lambda: on(torch.linalg.cholesky, positive_definite(2048)),
    "eigh 512": lambda: on(eigh_and_product, noise(512, 512)),
    "svd 512": lambda: on(svd_and_product, noise(512, 512)),
    "a million 4×4 inverses": lambda: on(torch.linalg.inv_ex, noise(1_000_000, 4, 4)),
    "rfft 30,000×400": lambda: on(torch.fft.rfft, noise(30000, 400)),
    "FFT 4M": lambda: on(torch.fft.fft, torch.view_as_complex(noise(2**22, 2))),
    "resize 4K to 1080p": lambda: on(lambda x: resize(x, (1080, 1920)), noise(2160, 3840, 3)),
    "resize 4K to 1080p, antialiased": lambda: on(lambda x: resize(x, (1080, 1920), True), noise(2160, 3840, 3)),
    "resize 1080p to 4K": lambda: on(lambda x: resize(x, (2160, 3840)), noise(1080, 1920, 3)),
    "depthwise 3×3, 32×144×56×56": lambda: on(
        lambda x, filters: functional.conv2d(x, filters, padding=1, groups=144), noise(32, 144, 56, 56), noise(144, 1, 3, 3)
    ),
    "max pool 3×3, stride 2, 32×64×112×112": lambda: on(pool, noise(32, 64, 112, 112)),
    "gradient of that max pool's squared sum": lambda: on(pool_gradient, noise(32, 64, 112, 112).requires_grad_()),
    "sort 16384 rows of 1024": lambda: on(torch.sort, noise(16384, 1024)),
    "argsort 64K": lambda: on(torch.argsort, noise(65536)),
    "top 50 of 64×50257": lambda: on(lambda x: x.topk(50), noise(64, 50257)),
    "cumsum of 1M rows of 16": lambda: on(lambda x: x.cumsum(1), noise(2**20, 16)),
    "gather 32768 rows of 768": lambda: on(lambda x, at: x.index_select(0, at), noise(50257, 768), places()),
    "scatter-add 32768 rows of 768": lambda: on(
        lambda x, at, terms: x.index_add(0, at, terms), noise(50257, 768), places(), noise(32768, 768)
    ),
    "concat of 16 times 1M": lambda: on(lambda *parts: torch.cat(parts), *[noise(2**20) for _ in range(16)]),
}


def batch_ms(work: Work, runs: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(runs):
        work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def median_ms(work: Work) -> float:
    batch_ms(work, 2)
    runs = max(int(BATCH_MS / batch_ms(work, 1)), 1)
    return statistics.median(batch_ms(work, runs) / runs for _ in range(BATCHES))


if __name__ == "__main__":
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    print(json.dumps({name: median_ms(ROWS[name]()) for name in sys.argv[1:] if name in ROWS}))
