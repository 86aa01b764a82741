"""Linear layers through oneDNN, whose packed weights make the small batches of decoding much faster on x86."""

import platform

import torch
from transformers.activations import SiLUActivation

IS_X86 = platform.machine() in ("x86_64", "AMD64")
_PROJECTIONS = ("gate_proj", "up_proj", "down_proj")


class _PackedLinear(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 512)
        self._bias = layer.bias

    def forward(self, hidden: torch.Tensor, activation: str = "none") -> torch.Tensor:
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(hidden, self._packed, self._bias, activation, [], "")
        return output

    def times(self, hidden: torch.Tensor, factor: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise.binary(
            hidden, factor, self._packed, self._bias, "mul"
        )
        return output


class _FusedMlp(torch.nn.Module):
    """down(silu(gate(x)) * up(x)), with the activation and the product done while each tile is in the cache."""

    def __init__(self, gate: _PackedLinear, up: _PackedLinear, down: _PackedLinear) -> None:
        super().__init__()
        self._gate, self._up, self._down = gate, up, down

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        gate = self._gate.forward(hidden, "swish")
        return self._down.forward(self._up.times(hidden, gate))


def _fuse_mlps(model: torch.nn.Module) -> None:
    for name, module in list(model.named_modules()):
        has_silu = isinstance(getattr(module, "act_fn", None), SiLUActivation | torch.nn.SiLU)
        projections = [getattr(module, projection, None) for projection in _PROJECTIONS]
        packed = [layer for layer in projections if isinstance(layer, _PackedLinear)]
        if has_silu and len(packed) == len(_PROJECTIONS):
            model.set_submodule(name, _FusedMlp(*packed))


def pack_linear_layers(model: torch.nn.Module) -> None:
    # These operators are what torch.compile emits. They are not public, so their absence only costs speed.
    offered = all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise"))
    if not offered or not IS_X86:
        return
    # Names, not modules: each old weight must be freed as its replacement is made.
    for name in [name for name, _ in model.named_modules()]:
        layer = model.get_submodule(name)
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32 and layer.weight.device.type == "cpu":
            model.set_submodule(name, _PackedLinear(layer))
    _fuse_mlps(model)
