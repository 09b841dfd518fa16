"""The surface network's input, and the decoding of its output. It mirrors package prior in Go."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from fields import average_pixels
from torch import Tensor

LINK_THRESHOLD = 12.0  # neighbours whose heights differ by more lie on different surfaces
BLUR_SIGMAS = ((1.2,), (2.2,), (3.0, 3.0))  # each level blurs the one before
RADIUS, WIDE_STRIDE, WIDE_SIGMA = 5, 4, 3.0
LOG_EPSILON = 0.07
SURFACE_FEATURE_COUNT, SURFACE_OUTPUT_COUNT, LEVEL_COUNT = 40, 16, 5


def shift(x: Tensor, dy: int, dx: int) -> Tensor:
    """Returns x read at the offset (dx, dy), with 0 outside the image."""
    return F.pad(x, (-dx, dx, -dy, dy))


def compress(x: Tensor) -> Tensor:
    """Is linear near 0, and a signed square root far from it."""
    return x * (1 + x.abs()).rsqrt()


def compute_luminance(image: Tensor) -> Tensor:
    red, green, blue = image.split(1, 1)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def compute_log_image(image: Tensor, valid: Tensor) -> Tensor:
    """Returns log luminance and two chromaticities, at a mean luminance of 1. A black image gives zeros."""
    grey, red, blue = compute_luminance(image), image[:, :1], image[:, 2:]
    exposure = average_pixels(grey, valid)
    grey, red, blue = (torch.log(x / exposure.clamp(min=1e-12) + LOG_EPSILON) for x in (grey, red, blue))
    return torch.cat([grey, 2 * (red - grey), 2 * (blue - grey)], 1) * valid * (exposure > 0)


def compute_links(height: Tensor, valid: Tensor) -> Tensor:
    return torch.cat([valid * shift(valid, *o) * ((shift(height, *o) - height).abs() < LINK_THRESHOLD) for o in ((0, 1), (1, 0))], 1)


def compute_differences(height: Tensor) -> Tensor:
    return torch.cat([shift(height, 0, 1) - height, shift(height, 1, 0) - height], 1)


def blur_linked(x: Tensor, links: Tensor, sigma: float) -> Tensor:
    """Applies a normalised, separable Gaussian blur that stops at holes and depth steps."""
    for axis, (dy, dx) in enumerate(((0, 1), (1, 0))):
        link = links[:, axis : axis + 1]
        total, weight, after, before = x, torch.ones_like(link), torch.ones_like(link), torch.ones_like(link)
        for k in range(1, min(RADIUS, int(2.5 * sigma)) + 1):
            after, before = after * shift(link, (k - 1) * dy, (k - 1) * dx), before * shift(link, -k * dy, -k * dx)
            tap = math.exp(-k * k / (2 * sigma * sigma))
            total = total + tap * after * shift(x, k * dy, k * dx) + tap * before * shift(x, -k * dy, -k * dx)
            weight = weight + tap * (after + before)
        x = total / weight
    return x


def blur_wide(x: Tensor, valid: Tensor, range_sigma: float = 0) -> Tensor:
    """Applies a normalised, strided blur over valid pixels; with a range_sigma it is bilateral."""
    for dy, dx in ((0, WIDE_STRIDE), (WIDE_STRIDE, 0)):
        total, weight = x, torch.ones_like(valid)
        for k in (k for k in range(-RADIUS, RADIUS + 1) if k):
            other = shift(x, k * dy, k * dx)
            tap = math.exp(-k * k / (2 * WIDE_SIGMA**2)) * shift(valid, k * dy, k * dx)
            if range_sigma:
                tap = tap / (1 + ((other - x) ** 2).sum(1, keepdim=True) / range_sigma**2) ** 2
            total, weight = total + tap * other, weight + tap
        x = total / weight
    return x


def sum_chroma_changes(colour: Tensor, links: Tensor) -> Tensor:
    squares = compute_differences(colour[:, 1:2]) ** 2 + compute_differences(colour[:, 2:]) ** 2
    return (squares * links).sum(1, keepdim=True)


def normalise_slopes(slopes: Tensor) -> Tensor:
    """Returns the x and y of the unit normal."""
    return slopes * (1 + (slopes**2).sum(1, keepdim=True)).rsqrt()


def compute_basis(normal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the eight non-constant spherical harmonics of a normal's x and y, and their derivatives by both."""
    x, y = normal.split(1, 1)
    z = (1 - x * x - y * y).clamp(min=0.02).sqrt()
    zx, zy, one, zero = -x / z, -y / z, torch.ones_like(x), torch.zeros_like(x)
    return (
        torch.cat([x, y, z, x * y, x * z, y * z, x * x - y * y, z * z], 1),
        torch.cat([one, zero, zx, y, z + x * zx, y * zx, 2 * x, -2 * x], 1),
        torch.cat([zero, one, zy, x, x * zy, z + y * zy, -2 * y, -2 * y], 1),
    )


def fit_global_light(normal: Tensor, coarse_normal: Tensor, target: Tensor, valid: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Fits one light to band-passed log luminance. Returns its gradient by the normal, R^2 and the residual."""
    basis, by_x, by_y = compute_basis(normal)
    band = basis - compute_basis(coarse_normal)[0]
    ridge = torch.diag(torch.tensor([1.0, 1, 2, 10, 10, 10, 10, 10], device=normal.device)) * 1e-5
    residual = target
    for _ in range(3):
        weight = valid / ((1 + (band**2).sum(1, keepdim=True) / 0.1) * (1 + (residual / 0.04) ** 2))
        weight = weight / (weight.sum((2, 3), keepdim=True) + 1)
        weighted = (band * weight).flatten(2)
        moments = (weighted * target.flatten(2)).sum(2, keepdim=True)
        light = torch.linalg.solve(weighted @ band.flatten(2).mT + ridge, moments)[..., None]
        residual = target - (band * light).sum(1, keepdim=True)
    explained = (light * moments[..., None]).sum(1, keepdim=True) / ((target**2 * weight).sum((2, 3), keepdim=True) + 1e-6)
    gain = torch.cat([(by_x * light).sum(1, keepdim=True), (by_y * light).sum(1, keepdim=True)], 1)
    return gain, explained.expand_as(target), residual


def fit_local_light(band: Tensor, target: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
    """Regresses band-passed log luminance on band-passed normals around each pixel. Returns the gain and R^2."""
    weight = 1 / (1 + (target / 0.1) ** 2 + (band**2).sum(1, keepdim=True) / 0.04)
    a, b = band.split(1, 1)
    moments = torch.cat([a * a, a * b, b * b, a * target, b * target, target * target], 1) * weight
    aa, ab, bb, at, bt, tt = blur_wide(moments, valid).split(1, 1)
    aa, bb = aa + 2e-5, bb + 2e-5
    gain = torch.cat([bb * at - ab * bt, aa * bt - ab * at], 1) / (aa * bb - ab * ab).clamp(min=1e-10)
    return gain, (gain[:, :1] * at + gain[:, 1:] * bt) / (tt + 1e-5)


def measure_roughness(height: Tensor, valid: Tensor) -> Tensor:
    """Estimates each sample's white noise from the upper quartile of its mixed fourth differences."""
    mixed = height
    for dy, dx in ((0, 1), (1, 0)):
        mixed = shift(mixed, dy, dx) - 2 * mixed + shift(mixed, -dy, -dx)
    is_interior = F.avg_pool2d(valid, 3, 1, 1) > 0.99
    magnitudes = torch.where(is_interior, mixed.abs(), torch.inf).flatten(1).sort(1).values
    quartile = magnitudes.gather(1, (0.75 * is_interior.flatten(1).sum(1, keepdim=True)).long())
    steps = torch.where(is_interior, (shift(height, 0, 1) - height).abs(), 0.0)
    quantum = torch.where(steps > 0, steps, torch.inf).flatten(1).amin(1, keepdim=True)
    return torch.maximum(quartile.nan_to_num(posinf=0) / 6.9, torch.where(quantum > 8, 0.0, quantum) / 12**0.5)[..., None, None]


def compute_surface_features(height: Tensor, valid: Tensor, image: Tensor, zoom: float, sensor_roughness: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the network's input, and its levels: two slopes and a height offset at each of five scales."""
    links, colour, differences = compute_links(height, valid), compute_log_image(image, valid), compute_differences(height)
    forward = differences * links
    backward = torch.cat([shift(forward[:, :1], 0, -1), shift(forward[:, 1:], -1, 0)], 1)
    pyramid = [torch.cat([torch.where(links > 0, forward, backward), height, colour[:, :1]], 1)]
    for sigmas in BLUR_SIGMAS:
        pyramid.append(pyramid[-1])
        for sigma in sigmas:
            pyramid[-1] = blur_linked(pyramid[-1], links, sigma)
    slopes, offsets = [p[:, :2] for p in pyramid], [p[:, 2:3] - height for p in pyramid]
    slopes.append(blur_wide(slopes[3], valid, 0.5))
    offsets.append(offsets[3])
    grey = [p[:, 3:] for p in pyramid]

    normal, coarse_normal, target = normalise_slopes(slopes[2]), normalise_slopes(slopes[3]), grey[2] - grey[3]
    local_gain, local_explained = fit_local_light(normal - coarse_normal, target, valid)
    gain, explained, residual = fit_global_light(normal, coarse_normal, target, valid)
    local_inverse, inverse = (g / ((g**2).sum(1, keepdim=True) + 0.1) for g in (local_gain, gain))
    roughness = blur_wide(((slopes[0] - slopes[1]) ** 2).sum(1, keepdim=True).sqrt().sqrt(), valid)
    has_neighbour = torch.cat([shift(valid, 0, 1), shift(valid, 1, 0)], 1)
    features = [
        valid,
        torch.full_like(valid, math.log(zoom)),
        links,
        compress(differences * has_neighbour / 16),
        normal,
        *(compress(scale * (slopes[k] - slopes[k + 1])) for k, scale in enumerate((2, 4, 6, 6))),
        torch.log(roughness + 0.05) + 1,
        compress(offsets[2]),
        colour,
        compress(10 * (grey[0] - grey[1])),
        compress(10 * (grey[1] - grey[3])),
        compress(local_gain),
        2 * local_explained,
        compress(5 * local_inverse * (grey[0] - grey[2])),
        compress(gain),
        2 * explained,
        compress(20 * residual),
        compress(6 * inverse * (grey[0] - grey[1])),
        compress(6 * inverse * (grey[0] - grey[2])),
        compress(20 * compute_differences(grey[0]) * links),
        compress(10 * sum_chroma_changes(colour, links).sqrt()),
        (0.5 * torch.log(sensor_roughness + 0.01) + 1).expand_as(valid),
    ]
    levels = [x for pair in zip(slopes, offsets, strict=True) for x in pair]
    return torch.cat(features, 1) * valid, torch.cat(levels, 1) * valid


@dataclass
class Prediction:
    slopes: Tensor  # the differences to the right and down
    offset: Tensor  # of the true height from the input's
    log_normal_error: Tensor  # the expected error of slopes, in radians
    log_height_error: Tensor  # that of offset, in footprints
    log_noise: Tensor  # the sensor's mean absolute noise, in footprints
    blur: Tensor  # the sensor's blur, in pixels
    log_albedo_change: Tensor  # of the expected root of the log albedo's change to the right and down
    log_slope_error: Tensor  # the expected error of each slope


def decode_output(output: Tensor, levels: Tensor) -> Prediction:
    """Mixes the levels. The correction vanishes where the input alone is chosen, so exact input stays exact."""
    shares, levels = torch.softmax(output[:, :LEVEL_COUNT], 1), levels.unflatten(1, (LEVEL_COUNT, 3))
    scale = 0.3 * (1 - shares[:, :1]) * (1 + (levels[:, 2, :2] ** 2).sum(1, keepdim=True)).sqrt()
    mixed = (shares[:, :, None] * levels).sum(1)
    slopes, offset = mixed[:, :2] + scale * output[:, 5:7], mixed[:, 2:] + 4 * scale * output[:, 7:8]
    normal_error, height_error, noise, blur, albedo_change, slope_error = output[:, 8:].split([1, 1, 1, 1, 2, 2], 1)
    return Prediction(slopes, offset, normal_error - 2, height_error, noise, blur + 2, albedo_change - 2, slope_error - 2)
