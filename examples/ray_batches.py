"""Turns a folder of photographs into a model's input on a Ray cluster, or on this machine.

pip install ".[ray]"
python examples/ray_batches.py photos/
"""

import os
import sys

import ray

import pixloom as px
from pixloom.ray import map_batches

if len(sys.argv) != 2:
    sys.exit(__doc__)

# Files travel compressed, and each actor decodes its own. Workers may be in another folder.
files = ray.data.read_binary_files(os.path.abspath(sys.argv[1]), include_paths=True)
tensors = map_batches(files, px.presets.imagenet(), column="bytes", skip_bad=True)

count, total = 0, 0.0
for batch in tensors.iter_batches(batch_size=32):
    images = batch["image"]  # (N, 3, 224, 224), beside batch["path"]
    count += len(images)
    total += images.mean(dtype="float64") * len(images)
print(f"{count} images, mean {total / max(count, 1):.4f}")
