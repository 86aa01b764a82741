"""Eight-bit linear layers, for `--quantize int8`.

One scale for each token and each output keeps the product a single integer kernel. By itself that is too coarse: a few
channels of a model's activations are far larger than the rest, and leave the others few steps. So weights and
activations first go through the same rotation, which spreads every channel over all and does not change their product.
"""

import ctypes
import math
import mmap
import sys
from collections.abc import Iterator
from functools import cache, lru_cache

import torch

from colldate_bench.engines.local.packed_linear import IS_X86
from colldate_builder.support.terminal import progress

_LARGEST = 127
_ZERO = 128  # Activations are unsigned bytes, with their zero here.
_PLAIN_OUTPUT: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")  # No bias, scale or activation.
_MADV_PAGEOUT = 21
_ROWS_AT_ONCE = 512  # Bounds the float32 copy of a large layer.


@cache
def _hartley(size: int, device: torch.device) -> torch.Tensor:
    """An orthogonal matrix of any size, in which no entry stands out."""
    steps = torch.arange(size, dtype=torch.float64)
    angles = torch.outer(steps, steps) * (2 * math.pi / size)
    return ((angles.cos() + angles.sin()) / math.sqrt(size)).float().to(device)


@cache
def _nearest_to_square(width: int) -> tuple[int, int]:
    rows = max(divisor for divisor in range(1, math.isqrt(width) + 1) if width % divisor == 0)
    return rows, width // rows


def _rotated(vectors: torch.Tensor) -> torch.Tensor:
    """Each vector is laid out as a grid and rotated from both sides, which costs little beside the layer itself."""
    rows, columns = _nearest_to_square(vectors.shape[-1])
    grids = vectors.float().reshape(-1, rows, columns) @ _hartley(columns, vectors.device)
    return torch.bmm(_hartley(rows, vectors.device).expand(len(grids), -1, -1), grids).flatten(1)


def _scales(values: torch.Tensor) -> torch.Tensor:
    peaks = torch.maximum(values.amax(1), -values.amin(1))
    return peaks.clamp_min(1e-30)[:, None] / _LARGEST


def _quantized(weight: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    for rows in weight.split(_ROWS_AT_ONCE):
        rotated = _rotated(rows)
        # Without VNNI, x86 adds each two neighbouring products in 16 bits. Bounding the pairs rules out an overflow.
        pairs = rotated[:, :-1:2] + rotated[:, 1::2]
        scales = torch.maximum(_scales(rotated), _scales(pairs))
        yield rotated.div_(scales).round_().to(torch.int8), scales[:, 0]


class Int8Linear(torch.nn.Module):
    """Stores eight bits a weight, and multiplies in floating point. It runs on any device."""

    def __init__(self, layer: torch.nn.Linear, device: torch.device) -> None:
        super().__init__()
        self._bias = None if layer.bias is None else layer.bias.detach().float().to(device)
        weights, scales = zip(*_quantized(layer.weight.detach()), strict=True)
        self._store(torch.cat(weights).to(device), torch.cat(scales).to(device))

    def _store(self, weight: torch.Tensor, scales: torch.Tensor) -> None:
        self._weight, self._scales = weight, scales

    def _multiply(self, hidden: torch.Tensor) -> torch.Tensor:
        weight = self._weight.to(hidden.dtype) * self._scales[:, None].to(hidden.dtype)
        return torch.nn.functional.linear(_rotated(hidden).to(hidden.dtype), weight)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        output = self._multiply(hidden)
        if self._bias is not None:
            output += self._bias
        return output.reshape(*hidden.shape[:-1], -1)


@lru_cache(maxsize=1)  # Neighbouring layers, such as those for queries, keys and values, read the same tensor.
def _as_bytes(hidden: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    rotated = _rotated(hidden)
    scales = _scales(rotated)
    # The cast drops the fraction, so adding a half makes it round.
    return rotated.div_(scales).add_(_ZERO + 0.5).to(torch.uint8), scales


class IntegerLinear(Int8Linear):
    """Rounds the activations to eight bits too, and multiplies integers with the oneDNN kernels that PyTorch ships."""

    def _store(self, weight: torch.Tensor, scales: torch.Tensor) -> None:
        self._weight = torch.ops.onednn.qlinear_prepack(weight, [_ROWS_AT_ONCE, weight.shape[1]])
        self._scales = scales
        self._zeros = torch.zeros(len(scales), dtype=torch.long)

    def _multiply(self, hidden: torch.Tensor) -> torch.Tensor:
        activations, scales = _as_bytes(hidden)
        weights = (self._weight, self._scales, self._zeros)
        output: torch.Tensor = torch.ops.onednn.qlinear_pointwise(activations, 1.0, _ZERO, *weights, *_PLAIN_OUTPUT)
        return output.mul_(scales).to(hidden.dtype)


def has_integer_kernels(device: torch.device) -> bool:
    if device.type != "cpu" or not IS_X86:
        return False
    # These operators are what torch.compile emits. They are not public, so their absence only costs speed.
    try:
        IntegerLinear(torch.nn.Linear(8, 8), device)(torch.ones(1, 8))
    except (AttributeError, RuntimeError):
        return False
    return True


def replaced_layers(model: torch.nn.Module) -> dict[str, torch.nn.Linear]:
    """An adapter's own small layers stay as they were trained."""
    layers = model.named_modules()
    return {name: layer for name, layer in layers if type(layer) is torch.nn.Linear and "lora_" not in name}


def _page_out(tensor: torch.Tensor) -> None:
    """A weight is a view of its file, whose pages would stay in memory until the file's last weight is read."""
    if sys.platform == "linux":
        start = tensor.data_ptr() - tensor.data_ptr() % mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(tensor.nbytes), _MADV_PAGEOUT)


def quantize(model: torch.nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    """Moves a model from its files to the device, one layer at a time. What is not quantised gets `dtype`."""
    kind = IntegerLinear if has_integer_kernels(device) else Int8Linear
    layers = replaced_layers(model)
    with progress("Quantising layers", len(layers)) as advance:
        for name in list(layers):
            layer = layers.pop(name)
            model.set_submodule(name, kind(layer, device))
            _page_out(layer.weight)
            advance(1)
    for parameter in model.parameters():
        parameter.data = parameter.data.to(dtype)  # Buffers, such as rotary frequencies, keep their precision.
    model.to(device)
