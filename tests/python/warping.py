"""What the tests of warps share."""

import numpy as np

FILL = (7, 120, 66, 31)
AFFINE = np.array([[0.9, 0.3, -7.3], [-0.25, 1.1, 11.7]])
# Its horizon crosses the result.
PERSPECTIVE = np.vstack([AFFINE, [0.008, -0.004, 1]])


def places(width, height, matrix=AFFINE):
    y, x = np.mgrid[:height, :width]
    return (np.dstack([x, y, np.ones_like(x)]) @ matrix.T).astype(np.float32)
