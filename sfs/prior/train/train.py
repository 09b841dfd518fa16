"""Trains the outline and surface networks on procedural data, on one CUDA device."""

import argparse
import math
import random as host_random
import time
from collections.abc import Callable
from pathlib import Path

import torch
from dataset import SCENE_SIZE, Pool, draw_zoom, make_examples
from fields import Sampler
from losses import compute_outline_loss, compute_surface_loss
from muon import Optimiser
from network import Network, make_outline_network, make_surface_network
from torch import Tensor

LEARNING_RATE, WARMUP_CHUNKS, DECAY_SHARE = 2e-3, 6, 0.7
CHUNK_SIZE, STEPS_PER_CHUNK, CHUNKS_PER_CHECKPOINT = 256, 160, 10
SURFACE_BATCH_SIZE, OUTLINE_BATCH_SIZE = 32, 16
SURFACE_POOL_SIZE, OUTLINE_POOL_SIZE = 32 * CHUNK_SIZE, 16 * CHUNK_SIZE


class Trainer:
    """Replays one optimisation step of a network as a CUDA graph. It owns every tensor that the graph uses."""

    def __init__(self, network: Network, compute_loss: Callable[..., tuple[Tensor, Tensor]], pool: Pool, batch_size: int) -> None:
        self.network, self.pool, self.batch_size = network, pool, batch_size
        self.rate, self.error = torch.zeros((), device="cuda"), torch.zeros((), device="cuda")
        self.optimiser, self.graph = Optimiser(network, self.rate), torch.cuda.CUDAGraph()

        def run_forward(features: Tensor, *targets: Tensor) -> tuple[Tensor, Tensor]:
            with torch.autocast("cuda", torch.bfloat16):
                output = network(features)
            return compute_loss(output, *targets)

        self.run_forward = torch.compile(run_forward, dynamic=False)
        self.stream = torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            for _ in range(3):
                self.run_step()
        torch.cuda.synchronize()

    def run_step(self) -> None:
        self.network.zero_grad()
        loss, error = self.run_forward(*self.pool.draw_batch(self.batch_size))
        loss.backward()
        self.optimiser.step()
        self.error.lerp_(error, 0.002)

    def capture_graph(self) -> None:
        with torch.cuda.graph(self.graph, stream=self.stream):
            self.run_step()

    def run_steps(self, step_count: int, rate: float) -> None:
        self.rate.fill_(rate)
        for _ in range(step_count):
            self.graph.replay()


def train(step_count: int, output_directory: Path, seed: int) -> None:
    """Continues from the checkpoint in output_directory if there is one. The optimiser's moments start anew."""
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(seed)
    networks = {"surface": make_surface_network(), "outline": make_outline_network()}
    checkpoint_path, first_step = output_directory / "checkpoint.pt", 0
    output_directory.mkdir(parents=True, exist_ok=True)
    if checkpoint_path.exists():
        checkpoint = torch.load(checkpoint_path)
        first_step = checkpoint["step"]
        for name, network in networks.items():
            network.load_state_dict(checkpoint[name])
    host_random.seed(seed + first_step)
    torch.manual_seed(seed + first_step)
    for network in networks.values():
        network.cuda().to(memory_format=torch.channels_last)

    random = Sampler(CHUNK_SIZE, SCENE_SIZE, "cuda")
    surface_examples, outline_examples = make_examples(random, 4.0, networks["outline"])
    surface = Trainer(networks["surface"], compute_surface_loss, Pool(SURFACE_POOL_SIZE, surface_examples), SURFACE_BATCH_SIZE)
    outline = Trainer(networks["outline"], compute_outline_loss, Pool(OUTLINE_POOL_SIZE, outline_examples), OUTLINE_BATCH_SIZE)
    surface.capture_graph()
    outline.capture_graph()

    start_time = time.time()
    for chunk, step in enumerate(range(first_step, step_count, STEPS_PER_CHUNK), 1):
        zoom = draw_zoom() if chunk % 4 == 0 else 1.0
        surface_examples, outline_examples = make_examples(random, zoom, outline.network)
        surface.pool.add_examples(surface_examples)
        if outline_examples:
            outline.pool.add_examples(outline_examples)
        rate = LEARNING_RATE * min(chunk / WARMUP_CHUNKS, 1, (1 - step / step_count) / DECAY_SHARE)
        surface.run_steps(STEPS_PER_CHUNK, rate)
        outline.run_steps(STEPS_PER_CHUNK // 4, rate)
        errors = float(surface.error), float(outline.error)
        if not all(map(math.isfinite, errors)):
            raise SystemExit(f"the errors are {errors} at step {step}; the last checkpoint is kept")
        next_step = step + STEPS_PER_CHUNK
        if chunk % CHUNKS_PER_CHECKPOINT == 0 or next_step >= step_count:
            seconds = time.time() - start_time
            print(f"{seconds:.0f} s, step {next_step}: normals {errors[0]:.3f} deg, outlines {errors[1]:.2f}%", flush=True)
            temporary_path = checkpoint_path.with_suffix(".tmp")
            torch.save({"step": next_step} | {name: n.state_dict() for name, n in networks.items()}, temporary_path)
            temporary_path.replace(checkpoint_path)
            for name, network in networks.items():
                network.write_weights(output_directory / f"{name}.weights")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, required=True, help="optimisation steps in all, including those of the checkpoint")
    parser.add_argument("--out", type=Path, required=True, help="directory for the weights and the checkpoint")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    train(arguments.steps, arguments.out, arguments.seed)
