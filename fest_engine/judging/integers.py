"""A network's linear layers in 8-bit integers, for x86 processors that have no bfloat16.

Rounding turns a difference in the last bit into a noticeable one. So nothing here may depend on a batch's other rows
or on the number of threads, or the same question would get different answers.
"""

import torch
from torch import nn

# AVX2 adds two products in 16 bits, which weights of more than 7 bits would overflow.
LARGEST_WEIGHT = 63
LARGEST_INPUT, ZERO = 127, 128


class IntegerLinear(nn.Module):
    """Its first inputs set its scales, so they have to be typical, and the same every time."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._unrounded = linear

    def _round_weights(self, linear: nn.Linear, typical: torch.Tensor) -> None:
        # A few inputs are always far larger than the others, which would be rounded away beside them. So each is
        # centred, and shares its size evenly with its weights (SmoothQuant, Xiao et al. 2023).
        centre = typical.median(0).values
        sizes = nn.functional.normalize(typical - centre).norm(dim=0)
        evening = (sizes.hypot(sizes.median()) / linear.weight.norm(dim=0)).sqrt()
        weights = linear.weight * evening
        self._factor, self._shift = 1 / evening, -centre / evening
        self._bias = linear.bias + (linear.weight * centre).sum(1)
        self._steps = weights.abs().amax(1) / LARGEST_WEIGHT
        self._weights = torch.ops.onednn.qlinear_prepack((weights / self._steps[:, None]).round().char(), None)
        self._no_offsets, self._half_up = torch.zeros(len(weights), dtype=torch.long), torch.tensor(ZERO + 0.5)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if hasattr(self, "_unrounded"):
            self._round_weights(self._unrounded, inputs.flatten(end_dim=-2))
            del self._unrounded
        evened = torch.addcmul(self._shift, inputs, self._factor)
        steps = torch.maximum(evened.amax(-1, keepdim=True), -evened.amin(-1, keepdim=True)) / LARGEST_INPUT
        # Going through 16 bits is four times as fast as going straight to 8.
        whole = torch.addcmul(self._half_up, evened, 1 / steps, out=evened).short().byte()
        products = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, ZERO, self._weights, self._steps, self._no_offsets, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, products, steps, out=products)


def use_integers(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear):
            network.set_submodule(name, IntegerLinear(module))
