"""Generates training examples on the device, and keeps the latest in pools."""

import math
import random as host_random

import torch
import torch.nn.functional as F
from features import compute_differences, compute_links, compute_surface_features, measure_roughness
from fields import Sampler, average_pixels
from geometry import make_scene
from network import Network
from rendering import render_image
from sensor import NATIVE_SHARES, UPSAMPLED_SHARES, Measurement, downsample, measure_height
from torch import Tensor
from upsampling import compute_outline_features, locate_pixels, select_height, upsample

SCENE_SIZE, BORDER = 192, 8  # the border, where the random fields wrap around, is cropped
MIN_ZOOM, MAX_ZOOM = 1.3, 8.0


def crop(x: Tensor) -> Tensor:
    return x[..., BORDER:-BORDER, BORDER:-BORDER]


def draw_zoom() -> float:
    if host_random.random() < 0.45:
        return host_random.choice((2.0, 4.0, 4.0, 4.0))
    return SCENE_SIZE / round(SCENE_SIZE / math.exp(host_random.uniform(math.log(MIN_ZOOM), math.log(MAX_ZOOM))))


def make_outline_target(candidates: Tensor, truth: Tensor, valid: Tensor, zoom: float) -> Tensor:
    """Returns each candidate's closeness to the truth in [0, 1], and the pixel's weight."""
    tolerance = 7 * max(1, zoom / 4)
    closeness = 1 / (1 + ((candidates - truth) / tolerance) ** 2) ** 1.5
    is_ambiguous = closeness.amax(1, keepdim=True) - closeness.amin(1, keepdim=True) > 0.5
    return torch.cat([closeness, valid * (0.1 + is_ambiguous)], 1)


def make_surface_target(truth: Tensor, log_albedo: Tensor, sensed: Measurement, known: Tensor, zoom: float) -> Tensor:
    """Returns slopes, height offset, log noise, blur, the roots of the log albedo's changes, and the weight of the pixel."""
    links = compute_links(truth, known) * compute_links(sensed.height, sensed.valid)
    counted = links.prod(1, keepdim=True) * ((truth - sensed.height).abs() < 12 + 4 * zoom)
    weight = 0.25 * counted - 0.75 * F.max_pool2d(-counted, 3, 1, 1)
    log_noise = torch.log(F.avg_pool2d(sensed.noise.abs(), 9, 1, 4, count_include_pad=False) + 0.01)
    offset = (truth - sensed.height) * counted
    albedo_change = (compute_differences(log_albedo).abs() + 0.002).sqrt()
    return torch.cat([compute_differences(truth) * links, offset, log_noise, sensed.blur.expand_as(truth), albedo_change, weight], 1)


@torch.no_grad()
def make_examples(random: Sampler, zoom: float, outline_network: Network) -> tuple[list[Tensor], list[Tensor]]:
    """Returns examples for the surface network and, for a zoom above 1, the outline network."""
    scene = make_scene(random, 0.54, 0.35) if zoom == 1 else make_scene(random, 0.5, 0.65)
    image, log_albedo = render_image(random, scene)
    image = image * random.bernoulli(0.93)
    is_object = (scene.object_index > 0).float()
    is_masked = random.bernoulli(0.05 + 0.4 * scene.is_organic) * (is_object.mean((2, 3), keepdim=True) > 0.3)
    known = 1 - is_masked * (1 - is_object)
    truth, outline_examples = scene.height - average_pixels(scene.height, known), []
    if zoom == 1:
        sensed = measure_height(random, truth, known, scene.is_organic, NATIVE_SHARES)
        roughness = measure_roughness(sensed.height, sensed.valid)
    else:
        size = round(SCENE_SIZE / zoom)
        height, valid = downsample(random, truth, known, size)
        small = measure_height(Sampler(random.batch_size, size, random.device), height / zoom, valid, scene.is_organic, UPSAMPLED_SHARES)
        roughness = measure_roughness(small.height, small.valid)
        source = upsample(small.height * zoom, small.valid, SCENE_SIZE, SCENE_SIZE)
        features, candidates = compute_outline_features(source, image, zoom)
        target = make_outline_target(candidates, truth, source.valid * known, zoom)
        outline_examples = [crop(features), crop(target)]
        with torch.autocast(features.device.type, torch.bfloat16, features.is_cuda):
            height = select_height(outline_network(features), candidates, source.valid, zoom)
        index, _ = locate_pixels(size, SCENE_SIZE, 3, truth.device)
        blur = ((small.blur**2 + 1 / 6).sqrt() * zoom).clamp(max=6)
        sensed = Measurement(height, source.valid, blur, small.noise[:, :, index][..., index] * zoom)
    features, levels = compute_surface_features(
        crop(sensed.height * sensed.valid), crop(sensed.valid), crop(image), zoom, roughness * random.log_uniform(0.7, 1.4)
    )
    return [features, levels, crop(make_surface_target(truth, log_albedo, sensed, known, zoom))], outline_examples


class Pool:
    """A ring buffer of examples in half precision, from which a captured graph can draw batches."""

    def __init__(self, capacity: int, examples: list[Tensor]) -> None:
        self.tensors = [x.new_empty(capacity, *x.shape[2:], x.shape[1], dtype=torch.half) for x in examples]
        self.capacity, self.added_count, self.size = capacity, 0, examples[0].new_zeros(())
        self.add_examples(examples)

    def add_examples(self, examples: list[Tensor]) -> None:
        start, count = self.added_count % self.capacity, len(examples[0])
        for tensor, values in zip(self.tensors, examples, strict=True):
            tensor[start : start + count] = torch.nan_to_num(values).clamp(-1000, 1000).permute(0, 2, 3, 1)
        self.added_count += count
        self.size.fill_(min(self.added_count, self.capacity))

    def draw_batch(self, batch_size: int) -> list[Tensor]:
        index = (torch.rand(batch_size, device=self.size.device) * self.size * 0.999999).long()
        return [tensor.index_select(0, index).permute(0, 3, 1, 2) for tensor in self.tensors]
