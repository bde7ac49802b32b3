"""The named tuples that functions with several results return.

A field called `count` hides the tuple's method, which type checkers are told to accept.
"""

from itertools import pairwise
from typing import Any, NamedTuple

from pixloom._core import Tensor
from pixloom._errors import InvalidArgument


class Extremes(NamedTuple):
    """What `min_max` finds. Locations are (x, y), or -1 if unused. Counts need a capacity."""

    min: Tensor
    max: Tensor
    min_location: Tensor
    max_location: Tensor
    min_count: Tensor | None
    max_count: Tensor | None


class Moments(NamedTuple):
    """What `mean_std` finds."""

    mean: Tensor
    std: Tensor


class KeptBoxes(NamedTuple):
    """indices: int64 (N, M), best first, then -1. count: int32 (N). One list has no N."""

    indices: Tensor
    count: Tensor  # type: ignore[assignment]


class RotatedRects(NamedTuple):
    """float32. One set has no N.

    rects: (N, 5): the centre's x and y, width, height, and degrees above -45 and up to 45.
    corners: (N, 4, 2): bottom left, top left, top right, bottom right.
    """

    rects: Tensor
    corners: Tensor


class Contours(NamedTuple):
    """The C contours of all images, as int32 on the CPU.

    points: (P, 2): x, y.
    offsets: (C + 1): contour i is `points[offsets[i]:offsets[i + 1]]`.
    hierarchy: (C, 4): the next and previous contour, the first child and the parent, or -1.
    image: (C): the index of each contour's image.
    """

    points: Tensor
    offsets: Tensor
    hierarchy: Tensor
    image: Tensor

    def split(self) -> list[Tensor]:
        """The points of each contour, as views."""
        return [self.points[begin:end] for begin, end in pairwise(self.offsets.numpy().tolist())]


class Components(NamedTuple):
    """What `connected_components` finds. For a batch or a list, each has a leading N.

    labels: an int32 Tensor of the input's shape, or for a list a list of them.
    count: the regions, without the background. There may be more than `max_count`.
    stats: a row for each: label, x, y, width, height, area, mark. Volumes add z and depth.
    centroids: the mean x, y and, of volumes, z. In both, the rows past `count` are 0.
    """

    labels: Any
    count: Tensor  # type: ignore[assignment]
    stats: Tensor | None
    centroids: Tensor | None

    @property
    def boxes(self) -> Tensor:
        """The corners and sizes in `stats`, as a view."""
        return self._stats()[..., 1:-2]

    @property
    def areas(self) -> Tensor:
        """The numbers of pixels in `stats`, as a view."""
        return self._stats()[..., -2]

    def _stats(self) -> Tensor:
        if self.stats is None:
            raise InvalidArgument("connected_components: there are no stats without max_count")
        return self.stats


class TextSize(NamedTuple):
    """The block of a text in pixels. `baseline` is from its top down to the first row's foot."""

    width: int
    height: int
    baseline: int


class Features(NamedTuple):
    """Keypoints, the strongest first, with a leading N for a batch. From `count` on all is 0.

    points: (M, 2) float32, x and y.
    sizes: (M) float32, the diameter in pixels.
    angles: (M) float32, degrees in [0, 360), clockwise on the screen from the x axis.
    responses: (M) float32, the contrast, for a white of 1.
    octaves: (M) int32. -1 is the upscaled octave.
    layers: (M) float32, the scale within the octave, which rounds to a layer from 1 up.
    descriptors: (M, 128) uint8.
    count: int32, at most M.
    """

    points: Tensor
    sizes: Tensor
    angles: Tensor
    responses: Tensor
    octaves: Tensor
    layers: Tensor
    descriptors: Tensor
    count: Tensor  # type: ignore[assignment]


class Matches(NamedTuple):
    """What `match_descriptors` finds, ordered by query, then by distance, then by row of `train`.

    pairs: ([N,] M, 2) int32, a row of `query` and a row of `train`. From `count` on, -1.
    distances: ([N,] M) float32. From `count` on, 0.
    count: ([N]) int32.
    """

    pairs: Tensor
    distances: Tensor
    count: Tensor  # type: ignore[assignment]


class Homography(NamedTuple):
    """What `find_homography` finds. Where there is no homography, all three are 0.

    matrix: ([N,] 3, 3), from source to target.
    inliers: ([N,] M) uint8, 1 for each pair that the matrix fits.
    count: ([N]) int32, how many those are.
    """

    matrix: Tensor
    inliers: Tensor
    count: Tensor  # type: ignore[assignment]
