"""Linear layers through oneDNN, whose packed weights make the small batches of decoding much faster on x86."""

import platform

import torch


class _PackedLinear(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 512)
        self._bias = layer.bias

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(hidden, self._packed, self._bias, "none", [], "")
        return output


def pack_linear_layers(model: torch.nn.Module) -> None:
    # These operators are what torch.compile emits. They are not public, so their absence only costs speed.
    offered = all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise"))
    if not offered or platform.machine() not in ("x86_64", "AMD64"):
        return
    # Names, not modules: each old weight must be freed as its replacement is made.
    for name in [name for name, layer in model.named_modules() if type(layer) is torch.nn.Linear]:
        layer = model.get_submodule(name)
        assert isinstance(layer, torch.nn.Linear)
        if layer.weight.dtype == torch.float32 and layer.weight.device.type == "cpu":
            model.set_submodule(name, _PackedLinear(layer))
