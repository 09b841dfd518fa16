"""Simulates depth sensors: exact, laser scanner, smoothing scanner, stereo or structured light, and time of flight."""

from dataclasses import dataclass

import torch
from fields import Sampler, average_pixels, blur_periodic, compute_links, diffuse
from torch import Tensor

# Shares of exact, laser, smoothing, stereo and time-of-flight sensors; "exact" includes a phone's area average.
NATIVE_SHARES = (0.025, 0.045, 0.52, 0.36, 0.05)
UPSAMPLED_SHARES = (0.40, 0.06, 0.20, 0.14, 0.20)


@dataclass
class Measurement:
    height: Tensor
    valid: Tensor
    blur: Tensor  # per sample: the standard deviation, in the sensor's pixels
    noise: Tensor  # what was added to the blurred height


def downsample(random: Sampler, height: Tensor, valid: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Averages depth over each of size x size pixels, or samples it there. Heights keep their unit."""
    edges = torch.linspace(0, random.size, size + 1, device=height.device)[:, None]
    pixels = torch.arange(random.size, device=height.device)
    weights = (torch.minimum(edges[1:], pixels + 1) - torch.maximum(edges[:-1], pixels)).clamp(min=0) * size / random.size
    focal_length, mean = random.log_uniform(500, 3000), average_pixels(height, valid)
    coverage = weights @ valid @ weights.T
    depth = weights @ (((height - mean) / focal_length).clamp(-5, 5).exp() * valid) @ weights.T / coverage.clamp(min=1e-6)
    centres = ((edges[:-1, 0] + edges[1:, 0]) / 2).long()
    sampled = height[:, :, centres][..., centres]
    is_averaged = (random.bernoulli(0.85) > 0) & (coverage > 0.01)
    return torch.where(is_averaged, depth.clamp(min=1e-6).log() * focal_length + mean, sampled), (coverage > 0.5).float()


def make_noise(random: Sampler, kinds: list[Tensor], slope: Tensor) -> Tensor:
    _, laser, smoothing, stereo, flight = kinds
    amplitude = laser * random.log_uniform(0.06, 0.3) + smoothing * random.log_uniform(0.1, 0.8)
    amplitude = amplitude + stereo * random.log_uniform(0.3, 2.6) + flight * random.log_uniform(0.3, 2.5)
    correlation = smoothing * random.log_uniform(0.4, 2.5) + stereo * random.log_uniform(1, 7)
    correlation = correlation + (laser + flight) * random.bernoulli(0.5) * random.uniform(0.2, 1.1)
    noise = random.noise(correlation, 1, 2)
    blocks = random.pixelate(noise, random.uniform(1, 6), random.uniform(1, 4))
    noise = torch.where(stereo * random.bernoulli(0.2) > 0, blocks, noise)
    wide = random.noise((correlation + flight) * random.uniform(2, 5), 1, 3) * random.uniform(0, 1)
    noise = noise + wide * random.bernoulli(0.2 * smoothing + 0.7 * stereo + 0.4 * flight)
    noise = noise + random.white_noise() * random.uniform(0, 0.5) * random.bernoulli(0.3 - 0.15 * stereo)
    aspect = torch.where(random.bernoulli(0.6) > 0, 200.0, 1 / 200)
    streaks = blur_periodic(random.white_noise(), random.log_uniform(0.03, 0.2) * 14, aspect)
    streaks = streaks / (streaks.std((2, 3), keepdim=True) + 1e-6)
    noise = noise + streaks * random.uniform(0, 0.7) * random.bernoulli(0.25 * stereo + 0.2 * flight)
    modulation = (random.noise(random.log_uniform(12, 40)) * random.uniform(0, 0.45)).exp()
    return noise * amplitude * modulation * (1 + slope * random.uniform(0, 0.6) * (stereo + flight))


def measure_height(random: Sampler, height: Tensor, valid: Tensor, is_organic: Tensor, shares: tuple[float, ...]) -> Measurement:
    """Applies edge displacement, blur, noise, quantisation and dropouts of a random sensor."""
    # Sculpted objects are usually scanned from close by, where stereo noise is small.
    odds = torch.tensor(shares, device=height.device) * torch.ones_like(is_organic[:, :, 0, 0])
    odds[:, 3] *= 2.1 - 1.75 * is_organic.flatten()
    kind = torch.multinomial(odds, 1)[..., None, None]
    kinds = [(kind == k).float() for k in range(len(shares))]
    exact, laser, smoothing, stereo, flight = kinds

    jitter = random.noise(random.log_uniform(1, 5), 2) * random.uniform(0, 1.8) * (stereo + smoothing * random.bernoulli(0.2))
    displaced = random.warp(height, jitter[:, :1].round(), jitter[:, 1:].round(), "nearest")
    sensed = torch.where((displaced - height).abs() > 8, displaced, height)
    blur = smoothing * random.uniform(0.9, 3.6) + stereo * random.uniform(1.2, 5) + flight * random.uniform(0, 1.5)
    blur = blur * (1 if shares is NATIVE_SHARES else random.uniform(0.3, 1))
    crosses_steps = random.bernoulli(0.1 + 0.3 * stereo + 0.6 * flight + (0 if shares is NATIVE_SHARES else 0.3))
    right, down = compute_links(sensed, torch.where(crosses_steps > 0, random.log_uniform(15, 400), random.uniform(6, 14)))
    right, down = right * valid * valid.roll(-1, 3), down * valid * valid.roll(-1, 2)
    blurred = diffuse(sensed, right, down, blur**2, 50)

    slope = torch.hypot(*torch.gradient(blurred, dim=(2, 3))).clamp(max=3)
    sensed = blurred + make_noise(random, kinds, slope)
    step = torch.where(random.bernoulli(0.5 * stereo) > 0, random.log_uniform(1.5, 9), random.log_uniform(0.25, 2))
    sensed = torch.where(random.bernoulli(0.8 * (1 - exact - 0.7 * laser)) > 0, torch.round(sensed / step) * step, sensed)

    right, down = compute_links(sensed, 12)
    near_step = blur_periodic(1 - right * down, random.uniform(0.7, 2.5)) * random.uniform(0, 20)
    holes = (random.noise(random.log_uniform(1.5, 8)) + near_step > random.uniform(1.8, 4)) * random.bernoulli(0.4)
    return Measurement(sensed, valid * (1 - holes), blur, sensed - blurred)
