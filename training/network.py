"""The mask network in PyTorch. `plca_cli.models.masknet.network` describes it, and runs it for users."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from plca_cli.models.masknet.design import MIXING_AFTER, PATCH, Design

CHANNELS, NARROW = 64, 16


class Network(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, self.weights = design, nn.ParameterDict()
        outputs = PATCH * (1 + len(design.gated_maps))
        self._add("profile", design.profiles * PATCH, CHANNELS, per_token=True)
        self._add("condition", 2 * CHANNELS, CHANNELS, gain=0.5)
        self._add("encoder", design.maps * PATCH, CHANNELS, per_token=True)
        for block in range(len(design.dilations)):
            self._add(f"time{block}", 3 * CHANNELS, CHANNELS, gain=1.2)
            self._add(f"frequency{block}", 3 * CHANNELS, CHANNELS, gain=0.4)
        for block in MIXING_AFTER:
            self._add(f"narrow{block}", CHANNELS, NARROW)
            self._add(f"gather{block}", self.design.tokens * NARROW, design.width, gain=1.2)
            self._add(f"scatter{block}", design.width, self.design.tokens * NARROW)
            self._add(f"widen{block}", NARROW, CHANNELS, gain=0.3)
        self._add("decoder", CHANNELS, outputs, gain=0.05, per_token=True)
        self._add("speech", design.width, 1, gain=0.1)

    def _add(self, name: str, inputs: int, outputs: int, gain: float = 1, per_token: bool = False) -> None:
        """A layer for each token is learned as a common one, plus each token's departure from it."""
        self.weights[name] = torch.randn(inputs, outputs) * gain / inputs**0.5
        self.weights[f"{name}_bias"] = torch.zeros((self.design.tokens, 1, outputs) if per_token else outputs)
        if per_token:
            self.weights[f"{name}_own"] = torch.zeros(self.design.tokens, inputs, outputs)

    def folded(self) -> dict[str, Tensor]:
        """The weights as they are shipped."""
        own = {name.removesuffix("_own"): value for name, value in self.weights.items() if name.endswith("_own")}
        return {name: value + own.get(name, 0) for name, value in self.weights.items() if not name.endswith("_own")}

    def forward(self, maps: Tensor, profiles: Tensor) -> tuple[Tensor, Tensor]:
        """From scenes by maps by frames by bands, in any precision, to the log-odds of the mask and of speech."""
        weights = {name: value.to(maps.dtype) for name, value in self.folded().items()}
        scenes, _, frames, bands = maps.shape
        tokens, most = -(-bands // PATCH), self.design.tokens
        own = torch.arange(tokens).clamp(max=most - 1)

        def dense(name: str, x: Tensor) -> Tensor:
            weight, bias = weights[name], weights[f"{name}_bias"]
            if weight.ndim == 3:
                return x @ weight[own] + bias[own]
            return functional.linear(x, weight[: x.shape[-1]].T, bias)

        def convolved(name: str, x: Tensor, size: tuple[int, int], step: int = 1) -> Tensor:
            kernel = weights[name].view(*size, CHANNELS, CHANNELS).permute(3, 2, 0, 1)
            padding = size[0] // 2, size[1] // 2 * step
            y = functional.conv2d(x.permute(0, 3, 1, 2), kernel, weights[f"{name}_bias"], 1, padding, (1, step))
            return y.permute(0, 2, 3, 1)

        profile = dense("profile", _patches(profiles[:, :, None])).relu()
        overall = profile[:, :most].mean(1, keepdim=True).expand_as(profile)
        x = dense("encoder", _patches(maps)) + dense("condition", torch.cat([profile, overall], 3))
        for block, dilation in enumerate(self.design.dilations):
            hidden = _activated(convolved(f"time{block}", x, (1, 3), dilation))
            x = x + convolved(f"frequency{block}", hidden, (3, 1))
            if block in MIXING_AFTER:
                whole = _activated(
                    dense(f"gather{block}", dense(f"narrow{block}", x[:, :most]).transpose(1, 2).flatten(2))
                )
                parts = dense(f"scatter{block}", whole).view(scenes, frames, most, NARROW)[:, :, own]
                x = x + dense(f"widen{block}", parts.transpose(1, 2).contiguous())
        terms = dense("decoder", x).view(scenes, tokens, frames, -1, PATCH).permute(3, 0, 2, 1, 4)
        offset, *slopes = terms.flatten(3)[..., :bands].float()
        odds = offset + sum(slope * maps[:, n] for slope, n in zip(slopes, self.design.gated_maps, strict=True))
        return odds, dense("speech", whole)[..., 0].float()

    def export(self) -> dict[str, np.ndarray]:
        return {name: value.detach().numpy().astype(np.float16) for name, value in self.folded().items()}


def _activated(x: Tensor) -> Tensor:
    """Standardised first: otherwise most units soon fall silent for good."""
    return functional.layer_norm(x, x.shape[-1:]).relu()


def _patches(maps: Tensor) -> Tensor:
    """Scenes by tokens by frames by the values of a token's bands."""
    maps = functional.pad(maps, (0, -maps.shape[3] % PATCH))
    return maps.unflatten(3, (-1, PATCH)).permute(0, 3, 2, 1, 4).flatten(3)
