"""Each loss returns the value to minimise and the error to report."""

import torch
import torch.nn.functional as F
from features import decode_output, shift
from fields import average_pixels
from torch import Tensor


def measure_angle(a: Tensor, b: Tensor) -> Tensor:
    """Returns the distance between the unit normals of two slope fields."""
    za, zb = ((1 + (g * g).sum(1, keepdim=True)).rsqrt() for g in (a, b))
    return (((a * za - b * zb) ** 2).sum(1, keepdim=True) + (za - zb) ** 2 + 1e-7).sqrt()


def centre_slopes(slopes: Tensor) -> Tensor:
    return (slopes + torch.cat([shift(slopes[:, :1], 0, -1), shift(slopes[:, 1:], -1, 0)], 1)) / 2


def compute_laplace_loss(error: Tensor, log_scale: Tensor) -> Tensor:
    return error.detach() * torch.exp(-log_scale.clamp(min=-8)) + log_scale.clamp(min=-8)


def compute_surface_loss(output: Tensor, levels: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    prediction = decode_output(output, levels.float())
    slopes, offset, log_noise, blur, albedo_change, weight = target.float().split([2, 1, 1, 1, 2, 1], 1)
    angle = 0.7 * measure_angle(centre_slopes(prediction.slopes), centre_slopes(slopes))
    angle = angle + 0.3 * measure_angle(prediction.slopes, slopes)
    distance = ((prediction.offset - offset) ** 2 + 1e-5).sqrt()
    # Slope errors that do not cancel over 8x8 pixels integrate into depth errors.
    bias = (F.avg_pool2d((prediction.slopes - slopes) * weight, 8) ** 2 + 1e-7).sqrt().mean((1, 2, 3), keepdim=True)
    error = average_pixels(angle + 0.08 * torch.log1p(distance), weight) + 0.4 * bias
    auxiliary = compute_laplace_loss(angle, prediction.log_normal_error) + compute_laplace_loss(distance, prediction.log_height_error)
    auxiliary = auxiliary + 0.3 * (prediction.log_noise - log_noise).abs() + 0.3 * (prediction.blur - blur).abs()
    auxiliary = auxiliary + compute_laplace_loss(albedo_change, prediction.log_albedo_change).sum(1, keepdim=True)
    slope_error = (prediction.slopes - slopes).abs().clamp(0.003, 6)
    auxiliary = auxiliary + compute_laplace_loss(slope_error, prediction.log_slope_error).mean(1, keepdim=True)
    # The exponent keeps the noisiest examples from outweighing those that are nearly exact.
    loss = (error + 0.01) ** 0.8 + 0.008 * average_pixels(auxiliary, weight)
    coverage = weight.mean((2, 3), keepdim=True)
    return (loss * coverage).mean(), (angle * weight).sum().detach() / weight.sum() * (180 / torch.pi)


def compute_outline_loss(logits: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Regresses each candidate's closeness, and maximises the expected closeness of the chosen one."""
    closeness, weight = target[:, :-1].float(), target[:, -1:].float()
    entropy = F.binary_cross_entropy_with_logits(logits, closeness, reduction="none").mean(1, keepdim=True)
    miss = 1 - (torch.softmax(2 * logits, 1) * closeness).sum(1, keepdim=True)
    return ((entropy + miss) * weight).mean(), (miss * weight).sum().detach() / weight.sum() * 100
