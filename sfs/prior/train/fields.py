"""Batched random fields and periodic image operators. Tensors are (batch, channel, row, column)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def roll(x: Tensor, dy: int, dx: int) -> Tensor:
    """Returns x read at the offset (dx, dy), with periodic boundaries."""
    return torch.roll(x, (-dy, -dx), (2, 3))


def compute_links(height: Tensor, threshold: Tensor | float) -> tuple[Tensor, Tensor]:
    """Returns 1 where the right, and the lower, neighbour's height differs by less than threshold."""
    right = ((roll(height, 0, 1) - height).abs() < threshold).float()
    down = ((roll(height, 1, 0) - height).abs() < threshold).float()
    right[..., -1], down[..., -1, :] = 0, 0
    return right, down


def diffuse(x: Tensor, right: Tensor, down: Tensor, variance: Tensor, step_count: int) -> Tensor:
    """Blurs along links. It is stable for a variance of up to step_count / 2."""
    right, down = right * variance / (2 * step_count), down * variance / (2 * step_count)
    for _ in range(step_count):
        flux_x, flux_y = right * (roll(x, 0, 1) - x), down * (roll(x, 1, 0) - x)
        x = x + flux_x - roll(flux_x, 0, -1) + flux_y - roll(flux_y, -1, 0)
    return x


def blur_periodic(x: Tensor, sigma: Tensor | float, aspect: Tensor | float = 1.0, angle: Tensor | None = None) -> Tensor:
    """Applies a Gaussian blur whose sigma, aspect and angle may differ per sample."""
    fy = torch.fft.fftfreq(x.shape[2], device=x.device)[:, None]
    fx = torch.fft.rfftfreq(x.shape[3], device=x.device)[None]
    if angle is not None:
        fx, fy = fx * angle.cos() + fy * angle.sin(), fy * angle.cos() - fx * angle.sin()
    gain = torch.exp(-2 * math.pi**2 * sigma**2 * (fx**2 * aspect + fy**2 / aspect))
    return torch.fft.irfft2(torch.fft.rfft2(x) * gain, x.shape[2:])


def average_pixels(x: Tensor, weight: Tensor) -> Tensor:
    """Returns the weighted mean of each sample and channel."""
    return (x * weight).sum((2, 3), keepdim=True) / (weight.sum((2, 3), keepdim=True) + 1e-3)


class Sampler:
    """Draws one random scalar or one square random field for each sample of a batch."""

    def __init__(self, batch_size: int, size: int, device: str | torch.device) -> None:
        self.batch_size, self.size, self.device = batch_size, size, device
        axis = torch.arange(size, device=device, dtype=torch.float32) - size / 2
        self.x, self.y = axis.view(1, 1, 1, -1), axis.view(1, 1, -1, 1)

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self.batch_size, channels, 1, 1, device=self.device)

    def log_uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return self.uniform(math.log(low), math.log(high), channels).exp()

    def bernoulli(self, probability: Tensor | float) -> Tensor:
        return (self.uniform(0, 1) < probability).float()

    def sign(self) -> Tensor:
        return 2 * self.bernoulli(0.5) - 1

    def white_noise(self, channels: int = 1) -> Tensor:
        return torch.randn(self.batch_size, channels, self.size, self.size, device=self.device)

    def noise(self, sigma: Tensor, channels: int = 1, max_aspect: float = 1.001) -> Tensor:
        """Returns a Gaussian field of unit variance with the correlation length sigma."""
        aspect, angle = self.log_uniform(1, max_aspect), self.uniform(0, math.pi)
        field = blur_periodic(self.white_noise(channels), sigma.clamp(max=self.size / 5), aspect, angle)
        field = field - field.mean((2, 3), keepdim=True)
        return field / (field.std((2, 3), keepdim=True) + 1e-9)

    def region_mask(self) -> Tensor:
        return torch.sigmoid((self.noise(self.log_uniform(10, 30)) + self.uniform(-1, 2.5)) * self.log_uniform(2, 20))

    def rotated_coordinates(self, spread: float, angle: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Returns pixel coordinates about an origin within spread of the centre."""
        angle = self.uniform(0, 2 * math.pi) if angle is None else angle
        x, y = self.x - self.uniform(-spread, spread), self.y - self.uniform(-spread, spread)
        return x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()

    def warp(self, x: Tensor, dx: Tensor, dy: Tensor, mode: str = "bilinear") -> Tensor:
        grid = torch.cat(torch.broadcast_tensors(self.x + dx + 0.5, self.y + dy + 0.5), 1) * (2 / self.size)
        return F.grid_sample(x, grid.permute(0, 2, 3, 1), mode, "border", False)

    def pixelate(self, x: Tensor, block_width: Tensor, block_height: Tensor) -> Tensor:
        dx = torch.round(self.x / block_width) * block_width - self.x
        dy = torch.round(self.y / block_height) * block_height - self.y
        return self.warp(x, dx, dy, "nearest")

    def pattern(self, min_sigma: float, max_sigma: float) -> Tensor:
        """Returns one of seven relief patterns, with unit RMS slope."""
        sigma = self.log_uniform(min_sigma, max_sigma)
        fields = self.noise(sigma, 5, 6)
        base = fields[:, :1]
        u, v = self.rotated_coordinates(0)
        phase = (u + self.noise(self.log_uniform(12, 30)) * self.uniform(0, 10)) / sigma * 1.3
        stripes = torch.sin(phase) + self.bernoulli(0.4) * torch.sin(v / sigma * 1.3)
        options = [
            base,
            (base**2 + self.log_uniform(0.003, 0.3)).sqrt(),
            torch.tanh((base - self.uniform(0, 1)) * self.uniform(1, 5)),
            torch.exp(-((base / self.uniform(0.1, 0.5)) ** 2)) * torch.sigmoid(4 * fields[:, 1:2] + self.uniform(-4, 4)),
            F.softplus(base - self.uniform(0.5, 1.8), 5),
            torch.logsumexp(fields * 6, 1, True),
            torch.tanh(stripes * self.uniform(0.5, 3)),
        ]
        pattern = torch.cat(options, 1).gather(1, self.uniform(0, 6.999).long().expand_as(base))
        pattern = blur_periodic(pattern - pattern.mean((2, 3), keepdim=True), 0.6) * self.sign()
        slope = (roll(pattern, 0, 1) - pattern) ** 2 + (roll(pattern, 1, 0) - pattern) ** 2
        return pattern / (slope.mean((2, 3), keepdim=True).sqrt() + 1e-6)
