"""Renders a scene to a linear RGB image: albedo, lights, cast shadows, gloss and a camera."""

import torch
import torch.nn.functional as F
from features import compute_luminance
from fields import Sampler, blur_periodic, compute_links, roll
from geometry import OBJECT_COUNT, Scene, draw_rectangles
from torch import Tensor


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """Maps an index image through a (batch, channel, entry) table."""
    values = table.gather(2, index.flatten(2).expand(-1, table.shape[1], -1))
    return values.view(*table.shape[:2], *index.shape[2:])


def make_palette(random: Sampler, count: int, contrast: Tensor) -> Tensor:
    grey = torch.randn(random.batch_size, 1, count, device=random.device)
    chroma = torch.randn(random.batch_size, 3, count, device=random.device) * random.log_uniform(0.05, 1)[..., 0]
    return (grey + chroma) * contrast[..., 0]


def make_albedo(random: Sampler, scene: Scene, concavity: Tensor) -> Tensor:
    index, is_painted = scene.object_index, random.bernoulli(0.92 - 0.3 * scene.is_organic)
    log_albedo = look_up(make_palette(random, OBJECT_COUNT, random.log_uniform(0.15, 1) * is_painted), index)

    def select_objects() -> Tensor:
        draws = torch.rand(random.batch_size, 1, OBJECT_COUNT, device=random.device)
        return look_up((draws < random.uniform(0.2, 1.5)[..., 0]).float(), index) * is_painted * random.bernoulli(0.5)

    def make_tint() -> Tensor:
        return 1 + random.uniform(-1, 1, 3) * random.log_uniform(0.05, 0.7)

    for low, high in ((6.0, 25.0), (1.5, 8.0), (0.8, 4.0)):
        patches = random.noise(random.log_uniform(low, high), 5, 5)
        patches[:, :1] += random.uniform(0, 3) + 6 * (1 - random.region_mask()) * random.bernoulli(0.6)
        selector = patches.argmax(1, keepdim=True)
        blocks = random.pixelate(selector.float(), random.uniform(1, 4) * low, random.uniform(1, 4) * low)
        selector = torch.where(random.bernoulli(0.3) > 0, blocks.long(), selector)
        is_used = select_objects() * (1 - scene.is_organic * random.bernoulli(0.6 if low < 6 else 0))
        log_albedo = log_albedo + look_up(make_palette(random, 5, random.log_uniform(0.12, 1.1)), selector) * is_used
    sigma = random.log_uniform(4, 20)
    curves = random.noise(sigma, 2)
    strokes = torch.exp(-((curves[:, :1] * sigma / random.uniform(0.6, 2)) ** 2)) * torch.sigmoid(8 * curves[:, 1:] + 4)
    log_albedo = log_albedo - strokes * random.log_uniform(0.2, 1.5) * make_tint() * select_objects() * random.bernoulli(0.5)
    # Labels have the outlines of mouldings, so that a straight edge is no evidence of relief.
    log_albedo = log_albedo + draw_rectangles(random, scene, 0.1, 1, 1.5) * make_tint() * select_objects() * (1 - 0.8 * scene.is_organic)
    for low, high in ((0.6, 2.5), (2, 15)):
        texture = random.pattern(low, high)
        texture = texture / (texture.std((2, 3), keepdim=True) + 1e-6)
        log_albedo = log_albedo + texture * make_tint() * random.log_uniform(0.015, 0.35) * select_objects() * random.region_mask()
    log_albedo = log_albedo - concavity * make_tint() * random.uniform(0, 0.6) * is_painted * random.bernoulli(0.25)
    return (log_albedo.clamp(-3, 1.2) + random.uniform(-0.3, 0.3, 3)).exp()


def compute_normals(random: Sampler, height: Tensor) -> Tensor:
    """Returns unit normals as seen at a random position in a perspective image."""
    right, down = compute_links(height, 10)
    flux_x, flux_y = right * (roll(height, 0, 1) - height), down * (roll(height, 1, 0) - height)
    p = (flux_x + roll(flux_x, 0, -1)) / (right + roll(right, 0, -1)).clamp(min=1)
    q = (flux_y + roll(flux_y, -1, 0)) / (down + roll(down, -1, 0)).clamp(min=1)
    perspective = 1 + (p * random.uniform(-0.4, 0.4) + q * random.uniform(-0.3, 0.3)) * random.bernoulli(0.5)
    return F.normalize(torch.cat([p, q, perspective], 1), dim=1)


def compute_visibility(random: Sampler, height: Tensor, direction: Tensor) -> Tensor:
    """Returns the unshadowed fraction of a light in the given direction."""
    horizon = -torch.ones_like(height)
    for distance in (2, 3, 4.5, 7, 10, 14, 20, 28, 40):
        occluder = random.warp(height, distance * direction[:, :1], distance * direction[:, 1:2])
        gap = height - distance * direction[:, 2:] - occluder
        horizon = torch.maximum(horizon, torch.where(gap < 60, gap / distance, -1.0))
    return 1 - random.bernoulli(0.55) * torch.sigmoid(horizon / random.log_uniform(0.03, 0.3) - 1)


def render_radiance(random: Sampler, scene: Scene) -> tuple[Tensor, Tensor]:
    """Returns the radiance, and the Lambertian shading that the normals alone determine."""
    height, normal, scale = scene.height, compute_normals(random, scene.height), random.log_uniform(2, 10)
    concavity = torch.tanh((height - blur_periodic(height, scale)) / scale * 1.5)
    occlusion = 1 - concavity.clamp(min=-0.1) * random.uniform(0, 0.7) * random.bernoulli(0.6)
    lambertian = random.log_uniform(0.03, 1)
    shading, specular = lambertian * occlusion, torch.zeros_like(height)
    gloss, exponent = random.log_uniform(0.03, 1.2) * random.bernoulli(0.4), random.log_uniform(6, 150)
    spread, view = random.log_uniform(0.25, 1.8), torch.tensor([0.0, 0, 1], device=random.device).view(1, 3, 1, 1)
    for k in range(3):
        direction = F.normalize(torch.cat([random.uniform(-1, 1, 2) * spread, random.uniform(0.6, 1)], 1), dim=1)
        power = 1 + random.uniform(-0.15, 0.15, 3) * random.bernoulli(0.4)
        cosine = (normal * direction).sum(1, keepdim=True)
        cosine = (cosine + (cosine**2 + random.log_uniform(0.01, 0.4) ** 2).sqrt()) / 2
        if k > 0:
            power = power * random.uniform(0, 0.8) * random.bernoulli(0.6)
        lambertian = lambertian + power * cosine
        if k == 0:
            cosine = cosine * compute_visibility(random, height, direction)
        half = F.normalize(direction + view, dim=1)
        shading = shading + power * cosine * occlusion.sqrt()
        specular = specular + power * gloss * cosine * (normal * half).sum(1, keepdim=True).clamp(min=0) ** exponent
    gain = (random.noise(random.log_uniform(18, 40)) * random.log_uniform(0.02, 0.4) * random.bernoulli(0.55)).exp()
    return (make_albedo(random, scene, concavity) * shading + specular) * gain, lambertian


def render_image(random: Sampler, scene: Scene) -> tuple[Tensor, Tensor]:
    """Returns the radiance after misregistration, defocus, exposure, noise, clipping and 8-bit quantisation.

    The second result is the apparent log albedo: all that Lambertian shading leaves unexplained, except the noise.
    """
    radiance, lambertian = render_radiance(random, scene)
    offset = random.bernoulli(0.5) * 0.4 + random.bernoulli(0.2) * 1.2 + random.bernoulli(0.14 - 0.1 * scene.is_organic) * 6
    image = random.warp(radiance, random.uniform(-1, 1) * offset, random.uniform(-1, 1) * offset)
    defocus = random.log_uniform(0.2, 1.0)
    image, lambertian = blur_periodic(image, defocus), blur_periodic(lambertian, defocus)
    log_albedo = torch.log(compute_luminance(image).clamp(min=1e-3) / compute_luminance(lambertian).clamp(min=1e-3))
    image = (image / image.mean((1, 2, 3), keepdim=True) * random.log_uniform(0.08, 0.55)).clamp(min=0)
    image = image ** random.uniform(0.85, 1.15)
    noise = blur_periodic(random.white_noise() + 0.5 * random.white_noise(3), random.uniform(0, 0.8))
    image = (image + noise * (image + 0.02).sqrt() * random.log_uniform(0.002, 0.04)).clamp(0, 1)
    image = torch.where(random.bernoulli(0.08) > 0, image.mean(1, keepdim=True), image)
    return (torch.round(image ** (1 / 2.2) * 255) / 255) ** 2.2, log_albedo
