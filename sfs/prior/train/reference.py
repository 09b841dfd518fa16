"""Writes what PyTorch computes for one small scene, against which every back end's inference is tested."""

import argparse
from pathlib import Path

import torch
import torch.nn.functional as F
from features import compute_surface_features, decode_output
from fields import Sampler, average_pixels
from geometry import make_scene
from network import Network, make_outline_network, make_surface_network
from rendering import render_image
from torch import Tensor
from upsampling import compute_outline_features, select_height, upsample

ROWS, COLUMNS, ZOOM, ROUGHNESS = 45, 69, 3, 0.2


def run_network(network: Network, features: Tensor) -> Tensor:
    """Pads the features with zeros to a size that every level can halve."""
    multiple = 2 ** len(network.encoders)
    output: Tensor = network(F.pad(features, (0, -COLUMNS % multiple, 0, -ROWS % multiple)))
    return output[..., :ROWS, :COLUMNS]


@torch.no_grad()
def write_reference(weights_directory: Path, path: Path) -> None:
    """Writes 13 float32 images, of which the first repeats each pixel of the sensor ZOOM x ZOOM times."""
    surface, outline = make_surface_network(), make_outline_network()
    surface.read_weights(weights_directory / "surface.weights")
    outline.read_weights(weights_directory / "outline.weights")
    torch.manual_seed(3)
    random = Sampler(1, 96, "cpu")
    scene = make_scene(random, 0.5, 2)
    image = render_image(random, scene)[0][..., :ROWS, :COLUMNS]
    small = F.avg_pool2d(scene.height[..., :ROWS, :COLUMNS], ZOOM)
    small = small - small.mean() + 0.5 * torch.randn_like(small)
    small_valid = (torch.rand_like(small) > 0.05).float()

    source = upsample(small, small_valid, ROWS, COLUMNS)
    features, candidates = compute_outline_features(source, image, ZOOM)
    height = select_height(run_network(outline, features), candidates, source.valid, ZOOM) * source.valid
    features, levels = compute_surface_features(height, source.valid, image, ZOOM, torch.tensor(ROUGHNESS))
    p = decode_output(run_network(surface, features), levels)
    errors = torch.cat([p.log_normal_error, p.log_height_error, p.log_noise], 1).exp()
    blur = average_pixels(p.blur, source.valid).expand_as(height)
    repeated = F.interpolate(small, scale_factor=ZOOM)
    images = torch.cat([repeated, source.valid, image, height, p.slopes, height + p.offset, errors, blur], 1)
    path.write_bytes(images.numpy().astype("<f4").tobytes())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights_directory", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    write_reference(arguments.weights_directory, arguments.output)
