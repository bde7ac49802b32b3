"""A training loop whose batches Pixloom prepares, on the GPU if there is one.

python examples/pytorch_loop.py [auto|cpu|cuda]
"""

import sys

import numpy as np
import torch

import pixloom as px

rng = np.random.default_rng(0)
torch.manual_seed(0)


def picture(label: int) -> px.Tensor:
    """Stands in for `px.load`: noise of any size, in which channel `label` is the brightest."""
    height, width = rng.integers(40, 120, 2)
    pixels = rng.integers(0, 160, (height, width, 3), dtype=np.uint8)
    pixels[..., label] += 90
    return px.wrap(pixels, color="rgb")


prepare = (
    px.Pipeline()
    .resize(shorter=36, like="pillow")
    .center_crop(width=32, height=32)
    .normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    .to_layout("CHW")
)
device = px.Tensor.empty(0, device=sys.argv[1] if len(sys.argv) > 1 else "auto").device
model = torch.nn.Sequential(
    torch.nn.AdaptiveAvgPool2d(2), torch.nn.Flatten(), torch.nn.Linear(12, 3)
).to(device)

for step in range(20):
    labels = rng.integers(0, 3, 8).tolist()
    # Mixed sizes in, one NCHW tensor out. Nothing is copied into PyTorch, and nobody synchronises.
    batch = torch.from_dlpack(prepare([picture(label) for label in labels], device=device))
    loss = torch.nn.functional.cross_entropy(model(batch), torch.as_tensor(labels, device=device))
    model.zero_grad()
    loss.backward()
    with torch.no_grad():
        for weights in model.parameters():
            weights -= 0.5 * weights.grad
    if step % 5 == 0:
        print(f"step {step}: {tuple(batch.shape)} on {batch.device}, loss {loss.item():.3f}")
