"""A U-Net of gated residual blocks, and its file format."""

import struct
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from features import SURFACE_FEATURE_COUNT, SURFACE_OUTPUT_COUNT
from torch import Tensor, nn
from upsampling import CANDIDATE_COUNT, OUTLINE_FEATURE_COUNT


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.expand, self.project = nn.Conv2d(width, 2 * width, 3, padding=1), nn.Conv2d(width, width, 1, bias=False)
        nn.init.zeros_(self.project.weight)

    def forward(self, x: Tensor) -> Tensor:
        value, gate = self.expand(x).chunk(2, 1)
        return x + self.project(value * F.softsign(gate + 0.5))


class Network(nn.Module):
    """Level k has widths[k] channels at 1 / 2^(k+1) of the input's size, and depths[k] blocks each way."""

    def __init__(self, input_count: int, output_count: int, widths: tuple[int, ...], depths: tuple[int, ...]) -> None:
        super().__init__()
        self.header = (input_count, output_count, len(widths), *widths, *depths)

        def make_stacks() -> nn.ModuleList:
            return nn.ModuleList(nn.Sequential(*(Block(w) for _ in range(d))) for w, d in zip(widths, depths, strict=True))

        self.downsamplers = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in pairwise((input_count, *widths)))
        self.encoders, self.decoders = make_stacks(), make_stacks()
        self.upsamplers = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2, bias=False) for a, b in pairwise(widths))
        self.head = nn.Conv2d(widths[0], 4 * output_count, 3, padding=1)
        nn.init.zeros_(self.head.weight)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for downsampler, encoder in zip(self.downsamplers, self.encoders, strict=True):
            x = encoder(downsampler(x))
            skips.append(x)
        for level in reversed(range(len(skips))):
            x = self.decoders[level](x)
            if level:
                x = skips[level - 1] + self.upsamplers[level - 1](x)
        return F.pixel_shuffle(self.head(x), 2).float()

    def list_parameters(self) -> list[Tensor]:
        """Returns the parameters in the order of their use."""
        modules: list[nn.Module] = []
        for downsampler, encoder in zip(self.downsamplers, self.encoders, strict=True):
            modules += [downsampler, encoder]
        for level in reversed(range(len(self.decoders))):
            modules += [self.decoders[level], self.upsamplers[level - 1] if level else self.head]
        return [parameter for module in modules for parameter in module.parameters()]

    def write_weights(self, path: Path) -> None:
        """Writes the header as little-endian uint16 and the parameters, in PyTorch's layout, as float16."""
        values = torch.cat([p.detach().flatten() for p in self.list_parameters()]).half().cpu().numpy()
        path.write_bytes(struct.pack(f"<{len(self.header)}H", *self.header) + values.tobytes())

    def read_weights(self, path: Path) -> None:
        values = np.frombuffer(path.read_bytes(), "<f2", offset=2 * len(self.header)).astype("f4")
        nn.utils.vector_to_parameters(torch.from_numpy(values), self.list_parameters())


def make_surface_network() -> Network:
    return Network(SURFACE_FEATURE_COUNT, SURFACE_OUTPUT_COUNT, (48, 64, 96, 128), (1, 2, 1, 1))


def make_outline_network() -> Network:
    return Network(OUTLINE_FEATURE_COUNT, CANDIDATE_COUNT, (48, 64, 96), (1, 1, 1))
