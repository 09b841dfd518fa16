"""Procedural scenes. A height is fx * log(z): lengths are pixel footprints and differences are slopes."""

import math
from dataclasses import dataclass

import torch
from fields import Sampler, average_pixels, blur_periodic, roll
from torch import Tensor

LARGE_OBJECT_COUNT, SMALL_OBJECT_COUNT, RECTANGLE_COUNT = 9, 22, 9
OBJECT_COUNT = 1 + LARGE_OBJECT_COUNT + SMALL_OBJECT_COUNT


@dataclass
class Scene:
    height: Tensor
    object_index: Tensor  # 0 is the background
    is_organic: Tensor  # per sample: sculpted shapes, as opposed to planes, boxes and cylinders

    def insert_object(self, index: int, surface: Tensor, inside: Tensor) -> None:
        visible = inside & (surface < self.height)
        self.height = torch.where(visible, surface, self.height)
        self.object_index = torch.where(visible, index, self.object_index)


def make_plane(random: Sampler, u: Tensor, v: Tensor, max_slope: Tensor | float) -> Tensor:
    """Returns a plane in space, whose logarithmic depth has a slight curvature."""
    linear = (u * random.uniform(-1, 1) + v * random.uniform(-1, 1)) * max_slope
    return linear + linear**2 / (2 * random.log_uniform(500, 4000))


def make_dome(random: Sampler, squared_radius: Tensor, half_width: Tensor) -> Tensor:
    return -(1 - squared_radius).clamp(min=1e-4).sqrt() * half_width * random.uniform(0.5, 1.3)


def make_box(random: Sampler, u: Tensor, v: Tensor, a: Tensor, b: Tensor) -> Tensor:
    box = make_plane(random, u, v, 1.0) - random.uniform(0, 15)
    for coordinate, extent in ((u, a), (v, b)):
        side = (coordinate * random.sign() - extent * random.uniform(-0.3, 1.6)) * random.log_uniform(0.7, 5)
        box = box + (side + (side**2 + random.log_uniform(0.05, 10)).sqrt()) / 2
    return box


def insert_large_objects(random: Sampler, scene: Scene, base: Tensor, relief: Tensor, spacing: Tensor) -> None:
    """Adds blobs, boxes, cylinders, spheres and bowls."""
    outline, count = random.noise(random.log_uniform(8, 20)), random.uniform(0, LARGE_OBJECT_COUNT + 1)
    count = count * (1 - 0.7 * random.bernoulli(0.3))
    for k in range(1, LARGE_OBJECT_COUNT + 1):
        u, v = random.rotated_coordinates(random.size / 2)
        a, b = random.log_uniform(14, 140), random.log_uniform(8, 120) + scene.is_organic * 15
        is_organic = torch.maximum(scene.is_organic * random.bernoulli(0.9), random.bernoulli(0.1))
        is_round, is_cylinder = torch.maximum(is_organic, random.bernoulli(0.42)), (1 - is_organic) * random.bernoulli(0.55)
        radius = (u / a) ** 2 * (1 - is_cylinder) + (v / b) ** 2 + is_organic * roll(outline, 17 * k, 31 * k) * 0.25
        is_bowl = (1 - is_organic) * (1 - is_cylinder) * random.bernoulli(0.3)
        dome = make_dome(random, radius * (1 - is_bowl * random.uniform(0, 0.4)), torch.minimum(a, b)) * (1 - 2 * is_bowl)
        inside = (u.abs() < a) & torch.where(is_round > 0, radius < 1, v.abs() < b) & (k <= count)
        surface = torch.where(is_round > 0, dome + make_plane(random, u, v, 0.5), make_box(random, u, v, a, b))
        surface = surface + is_organic * roll(relief, 41 * k, 23 * k) - is_bowl * is_round * torch.minimum(a, b)
        scene.insert_object(k, surface + average_pixels(base, inside.float()) - spacing * random.uniform(0, 1), inside)


def insert_small_objects(random: Sampler, scene: Scene, spacing: Tensor, probability: float) -> None:
    """Adds clutter in front of the scene: ribs, rods, rings, bent cables, knobs and plates."""
    count = random.uniform(0, SMALL_OBJECT_COUNT + 4) * random.bernoulli(probability * (1 - 0.6 * scene.is_organic))
    main_angle, support = random.uniform(0, math.pi) * random.bernoulli(0.6), scene.height
    for k in range(1, SMALL_OBJECT_COUNT + 1):
        aligned_angle = main_angle + random.bernoulli(0.5) * math.pi / 2 + random.uniform(-0.05, 0.05)
        angle = torch.where(random.bernoulli(0.5) > 0, aligned_angle, random.uniform(0, 2 * math.pi))
        u, v = random.rotated_coordinates(random.size / 2, angle)
        a, b = random.log_uniform(4, 130), random.log_uniform(1.2, 16)
        bend_radius = random.log_uniform(8, 150)
        v = torch.where(random.bernoulli(0.3) > 0, (u**2 + (v - bend_radius) ** 2).sqrt() - bend_radius, v)
        radius = (v / b) ** 2 + (u / a) ** 2 * random.bernoulli(0.3)
        inside = (u.abs() < a) & (radius < 1) & (k <= count)
        profile = torch.where(random.bernoulli(0.55) > 0, make_dome(random, radius, b), make_box(random, u * 0.5, v, a, b))
        floating = average_pixels(support, inside.float()) + make_plane(random, u, v, 0.6) - spacing * random.uniform(0, 1.3)
        surface = torch.where(random.bernoulli(0.25) > 0, support - random.log_uniform(0.5, 8), floating) + profile
        scene.insert_object(LARGE_OBJECT_COUNT + k, surface, inside)


def draw_rectangles(random: Sampler, scene: Scene, min_level: float, max_level: float, max_wall_width: float) -> Tensor:
    """Returns a sum of aligned, rounded rectangles of either sign, from thin strips to panels, each on some of the objects."""
    count, main_angle = random.uniform(0, RECTANGLE_COUNT + 3), random.uniform(0, math.pi) * random.bernoulli(0.7)
    total = torch.zeros_like(scene.height)
    for k in range(RECTANGLE_COUNT):
        angle = main_angle + random.bernoulli(0.5) * math.pi / 2 + random.uniform(-1, 1) * random.log_uniform(0.02, 1)
        u, v = random.rotated_coordinates(random.size / 2, angle)
        a, b = random.log_uniform(6, 200), random.log_uniform(0.8, 50)
        radius = torch.minimum(a, b) * random.uniform(0, 1) ** 2
        du, dv = u.abs() - a + radius, v.abs() - b + radius
        distance = torch.hypot(du.clamp(min=0), dv.clamp(min=0)) + torch.maximum(du, dv).clamp(max=0) - radius
        inside = (0.5 - distance / random.log_uniform(1, max_wall_width)).clamp(0, 1)
        is_selected = (scene.object_index + k) % 3 <= random.uniform(0, 3)
        total = total + inside * is_selected * random.log_uniform(min_level, max_level) * random.sign() * (k < count)
    return total


def make_drapery(random: Sampler) -> Tensor:
    """Returns long folds with rounded ridges and sharp valleys, on a part of the scene."""
    folds = torch.zeros_like(random.x)
    angle = random.uniform(0, math.pi)
    for low, high in ((3, 10), (1, 4)):
        sigma = random.log_uniform(low, high)
        aspect = random.log_uniform(4, 16)
        field = blur_periodic(random.white_noise(), sigma * aspect.sqrt(), aspect, angle + random.uniform(-0.2, 0.2))
        field = field / (field.std((2, 3), keepdim=True) + 1e-9)
        folds = folds - (field**2 + random.log_uniform(0.002, 0.3)).sqrt() * sigma * random.log_uniform(0.15, 2.5) * random.region_mask()
    return folds


def make_scene(random: Sampler, organic_probability: float, clutter_probability: float) -> Scene:
    is_organic = random.bernoulli(organic_probability)
    coarse = random.pattern(9, 28) * random.log_uniform(0.1, 1.2)
    coarse = coarse + random.pattern(4, 12) * random.log_uniform(0.03, 0.4) * random.bernoulli(0.7)
    fine = torch.zeros_like(coarse)
    for low, high in ((1, 3), (2, 6), (1.5, 9)):
        fine = fine + random.pattern(low, high) * random.log_uniform(0.03, 0.4) * random.bernoulli(0.65) * random.region_mask()
    tilt = random.log_uniform(0.3, 2.2) * (1 - 0.55 * is_organic)
    base = make_plane(random, random.x, random.y, tilt)
    height = torch.minimum(base, make_plane(random, random.x, random.y, tilt) + random.uniform(0, 300))
    height = height + (coarse + fine) * torch.maximum(is_organic * random.bernoulli(0.8), random.bernoulli(0.08))
    scene = Scene(height + fine * random.bernoulli(0.12), torch.zeros_like(height).long(), is_organic)
    spacing = random.log_uniform(4, 150 + 300 * clutter_probability)
    insert_large_objects(random, scene, base, coarse + fine, spacing)
    # Some sculpted objects join by steep folds instead of occluding each other.
    coarse_height = scene.height - fine
    folded = blur_periodic(coarse_height, random.uniform(1.5, 4)) + fine
    scene.height = torch.where(random.bernoulli(0.3 * is_organic) > 0, folded, scene.height)
    is_draped = (scene.object_index % 2 == 0) * random.bernoulli(0.12)
    mouldings = draw_rectangles(random, scene, 0.8, 16, 7) * random.bernoulli(0.5 - 0.42 * is_organic)
    scene.height = scene.height + make_drapery(random) * is_draped + mouldings
    insert_small_objects(random, scene, spacing, clutter_probability)
    return scene
