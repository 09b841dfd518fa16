"""Upsamples a sensor's height, and gives the outline network its candidates. It mirrors package prior in Go."""

import math
from dataclasses import dataclass

import torch
from features import compress, compute_log_image, shift
from torch import Tensor

MAX_SLOPE = 5.0  # in footprints; a steeper one is a depth step
NEIGHBOURS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]
CANDIDATE_COUNT, OUTLINE_FEATURE_COUNT = 12, 28
MIN_BEND = 10.0  # the least second difference that a depth step leaves in the sensor's pixels
SELECTION_MARGIN = 0.1  # the probability by which a candidate must beat the interpolation


@dataclass
class Upsampled:
    """Each field has the output's size."""

    smooth: Tensor  # cubic Hermite interpolation
    planar: Tensor  # the tangent plane of the nearest sensor pixel
    slopes: Tensor  # of that plane, per output pixel
    valid: Tensor


def limit_slope(height: Tensor, valid: Tensor, axis: int, zoom: float) -> Tensor:
    """Returns van Albada's mean of the two differences along an axis, which follows the smaller one at a step."""
    dy, dx = (1, 0) if axis == 2 else (0, 1)
    has_before, has_after = shift(valid, -dy, -dx), shift(valid, dy, dx)
    before, after = (height - shift(height, -dy, -dx)) * has_before, (shift(height, dy, dx) - height) * has_after
    slope = torch.where(has_before * has_after > 0, before * after / (before**2 + after**2 + 1e-6), 1.0) * (before + after)
    return torch.where(slope.abs() < MAX_SLOPE * zoom, slope, 0.0) * valid


def locate_pixels(source_size: int, size: int, axis: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Returns each output pixel's nearest source index, and its offset from that in source pixels."""
    pixels = torch.arange(size, device=device)
    index = torch.div((2 * pixels + 1) * source_size, 2 * size, rounding_mode="floor")
    offset = (pixels + 0.5) * source_size / size - 0.5 - index
    return index, offset[:, None] if axis == 2 else offset


def interpolate_axis(height: Tensor, valid: Tensor, axis: int, size: int) -> tuple[Tensor, Tensor]:
    source_size = height.shape[axis]
    slope = limit_slope(height, valid, axis, size / source_size)
    index, offset = locate_pixels(source_size, size, axis, height.device)
    direction = torch.where(offset < 0, -1, 1)
    other_index = (index + direction.flatten()).clamp(0, source_size - 1)
    own, own_slope, own_valid = (x.index_select(axis, index) for x in (height, slope, valid))
    other, other_slope, other_valid = (x.index_select(axis, other_index) for x in (height, slope, valid))
    t = offset.abs()
    cubic = (other - own) * t * t * (3 - 2 * t) + direction * t * (1 - t) * (own_slope * (1 - t) - other_slope * t)
    has_other = (other_valid > 0) & (other_index != index).view(offset.shape)
    return (own + torch.where(has_other, cubic, own_slope * offset)) * own_valid, own_valid


def upsample(height: Tensor, valid: Tensor, rows: int, columns: int) -> Upsampled:
    """height is in footprints of the output's pixels."""
    smooth, output_valid = interpolate_axis(*interpolate_axis(height, valid, 3, columns), 2, rows)
    zoom_y, zoom_x = rows / height.shape[2], columns / height.shape[3]
    row, offset_y = locate_pixels(height.shape[2], rows, 2, height.device)
    column, offset_x = locate_pixels(height.shape[3], columns, 3, height.device)
    planes = torch.cat([height * valid, limit_slope(height, valid, 3, zoom_x), limit_slope(height, valid, 2, zoom_y)], 1)
    own, slope_x, slope_y = planes[:, :, row][..., column].split(1, 1)
    planar = own + slope_x * offset_x + slope_y * offset_y
    return Upsampled(smooth, planar, torch.cat([slope_x / zoom_x, slope_y / zoom_y], 1), output_valid)


def get_stride(zoom: float) -> int:
    return max(1, math.floor(zoom + 0.5))


def compute_candidates(source: Upsampled, stride: int) -> Tensor:
    """Returns the interpolated height, the planes of 3x3 sensor pixels, and the extremes of 5x5."""
    candidates = [source.smooth, source.planar]
    for dy, dx in NEIGHBOURS:
        plane = source.planar - stride * (dx * source.slopes[:, :1] + dy * source.slopes[:, 1:])
        exists = shift(source.valid, dy * stride, dx * stride) > 0
        candidates.append(torch.where(exists, shift(plane, dy * stride, dx * stride), source.planar))
    for select in (torch.minimum, torch.maximum):
        extreme = source.planar
        for dy, dx in ((0, stride), (stride, 0)):
            line = extreme
            for k in (-2, -1, 1, 2):
                extreme = select(extreme, torch.where(shift(source.valid, k * dy, k * dx) > 0, shift(line, k * dy, k * dx), line))
        candidates.append(extreme)
    return torch.cat(candidates, 1)


def compute_outline_features(source: Upsampled, image: Tensor, zoom: float) -> tuple[Tensor, Tensor]:
    """Returns the outline network's input and the candidates among which it chooses."""
    stride = get_stride(zoom)
    candidates, colour = compute_candidates(source, stride), compute_log_image(image, source.valid)

    def measure_distance(dy: int, dx: int) -> Tensor:
        distance = ((shift(colour, dy, dx) - colour) ** 2).sum(1, keepdim=True).sqrt()
        return compress(4 * distance) * shift(source.valid, dy, dx)

    features = [
        source.valid,
        torch.full_like(source.valid, math.log(zoom) - 1),
        compress((candidates[:, 1:] - source.smooth) / 16),
        compress(source.slopes),
        colour,
        *(measure_distance(dy * stride, dx * stride) for dy, dx in NEIGHBOURS),
        measure_distance(0, 1),
        measure_distance(1, 0),
    ]
    return torch.cat(features, 1) * source.valid, candidates


def select_height(logits: Tensor, candidates: Tensor, valid: Tensor, zoom: float) -> Tensor:
    """Takes the best candidate where it is clearly likelier than the interpolation and a depth step is near."""
    smooth, bend = candidates[:, :1], torch.zeros_like(valid)
    for dy, dx in ((0, get_stride(zoom)), (get_stride(zoom), 0)):
        heights, masks = ([shift(x, k * dy, k * dx) for k in range(-2, 3)] for x in (smooth, valid))
        for k in range(3):
            difference = heights[k] - 2 * heights[k + 1] + heights[k + 2]
            bend = torch.maximum(bend, difference.abs() * masks[k] * masks[k + 1] * masks[k + 2])
    best_logit, index = logits.max(1, keepdim=True)
    is_likely = best_logit.sigmoid() - logits[:, :1].sigmoid() > SELECTION_MARGIN
    return torch.where(is_likely & (bend > MIN_BEND), candidates.gather(1, index), smooth)
