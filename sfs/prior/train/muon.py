"""The optimiser: Muon (orthogonalised momentum) for convolution kernels, and Adam for biases and the head."""

import torch
from network import Network
from torch import Tensor

MOMENTUM, WEIGHT_DECAY, MAX_GRADIENT_NORM = 0.95, 0.03, 1.0


def orthogonalise(matrices: Tensor) -> Tensor:
    """Moves the singular values of a batch of wide matrices toward 1 by a quintic Newton-Schulz iteration."""
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


class Optimiser:
    """Has no host synchronisation, so a CUDA graph can capture a step. rate is a scalar on the device."""

    def __init__(self, network: Network, rate: Tensor) -> None:
        self.rate, self.parameters = rate, list(network.parameters())
        self.kernels = [p for p in self.parameters if p.dim() == 4 and p is not network.head.weight]
        others = [p for p in self.parameters if p.dim() < 4 or p is network.head.weight]
        self.adam = torch.optim.Adam(others, rate, (0.9, 0.99), capturable=rate.is_cuda)
        # All kernels are orthogonalised as one batch; zero padding does not change the result.
        shape = max(len(p) for p in self.kernels), max(p[0].numel() for p in self.kernels)
        self.momentum = torch.zeros(len(self.kernels), *shape, device=rate.device)

    @torch.no_grad()
    def step(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM)
        self.adam.step()
        gradients = torch.zeros_like(self.momentum)
        for padded, kernel in zip(gradients, self.kernels, strict=True):
            assert kernel.grad is not None
            get_view(padded, kernel).copy_(kernel.grad)
        self.momentum.lerp_(gradients, 1 - MOMENTUM)
        updates = orthogonalise(gradients.lerp(self.momentum, MOMENTUM)) * self.rate
        torch._foreach_mul_(self.kernels, 1 - self.rate * WEIGHT_DECAY)
        for padded, kernel in zip(updates, self.kernels, strict=True):
            # The scale gives the update the RMS of one of Adam's.
            kernel.sub_(get_view(padded, kernel), alpha=0.2 * max(len(kernel), kernel[0].numel()) ** 0.5)


def get_view(padded: Tensor, kernel: Tensor) -> Tensor:
    return padded[: len(kernel), : kernel[0].numel()].unflatten(1, kernel.shape[1:])
