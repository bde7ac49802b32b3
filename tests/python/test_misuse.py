"""Bad input gets an exception of the fitting kind whose message names the cause."""

import pickle
import re

import numpy as np
import pytest
from support import noise, on

import pixloom as px

IMAGE = noise(48, 64, 3)
FOUR = np.zeros((1, 4), np.float32)
SIZE = {"width": 8, "height": 8}
BOXES = {"box_format": "xywh", **SIZE}

WRONG_TYPE = {
    "give the others by name: width, height": lambda: px.resize(IMAGE, (8, 8)),
    "unexpected keyword argument 'widht'; it takes": lambda: px.resize(IMAGE, widht=8),
    "unexpected keyword argument 'out'": lambda: px.Pipeline().flip("both", out=IMAGE),
    "multiple values for argument 'direction'": lambda: px.flip(IMAGE, "both", direction="both"),
    "crop() is missing the argument 'height'": lambda: px.crop(IMAGE, width=8),
    "missing the argument 'box_format'": lambda: px.crop_resize(IMAGE, [], **SIZE),
    "missing the argument 'target'": lambda: px.convert_color(IMAGE, "gray"),
    "resize: shorter is 2.5 but must be an integer": lambda: px.resize(IMAGE, shorter=2.5),
    "resize: width is True": lambda: px.resize(IMAGE, width=True),
    "filter is 1 but must be a string": lambda: px.resize(IMAGE, shorter=8, filter=1),
    "fill is 'red' but must be a number": lambda: px.pad(IMAGE, fill="red"),
    "mean is None but must be a number": lambda: px.normalize(IMAGE, mean=[0, None, 0]),
    "the image is None": lambda: px.flip(None, "both"),
    "item 1 is of type dict": lambda: px.flip([IMAGE, {}], "both"),
    "load() reads a file": lambda: px.flip("cat.jpg", "both"),
    "device is 0 but must be": lambda: px.flip(IMAGE, "both", device=0),
    "stream is 'main' but must be": lambda: px.flip(IMAGE, "both", stream="main"),
    "boxes is a list of boxes": lambda: px.crop_resize(IMAGE, [0, 0, 4, 4], **BOXES),
    "antialias is 1 but must be": lambda: px.Drawing().line((0, 0), (1, 1), antialias=1),
    "dtype is 8 but must be": lambda: px.cast(IMAGE, 8),
    "path is 3 but must be": lambda: px.load(3),
    "planes is of type numpy.ndarray": lambda: px.Image("rgb", IMAGE),
}
WRONG_VALUE = {
    "resize: width = 0 is not between 1": lambda: px.resize(IMAGE, width=0, height=8),
    "does not fit in 64 bits": lambda: px.resize(IMAGE, shorter=2**64),
    "width = 2.5 is not a whole number": lambda: px.resize(IMAGE, width=2.5),
    'resize: unknown filter "bicubic"': lambda: px.resize(IMAGE, shorter=8, filter="bicubic"),
    "pillow has no filter area": lambda: px.resize(IMAGE, **SIZE, filter="area", like="pillow"),
    "crop: x + width = 65 exceeds the width 64 of image 0": lambda: px.crop(IMAGE, x=57, **SIZE),
    "give its layout": lambda: px.flip(IMAGE.transpose(2, 0, 1), "both"),
    "mean has 2 values but the image has 3": lambda: px.normalize(IMAGE, mean=np.ones(2)),
    "mean has 1000000000 values": lambda: px.normalize(IMAGE, mean=range(10**9)),
    "image 0 is float64": lambda: px.resize(IMAGE / 255, width=2),
    "big-endian": lambda: px.wrap(IMAGE.astype(">u2")),
    "complex64": lambda: px.wrap(IMAGE.astype(np.complex64)),
    'unknown dtype ">u2"': lambda: px.Tensor.empty(3, np.dtype(">u2")),
    "NumPy has no bfloat16": lambda: px.cast(IMAGE, "bfloat16").numpy(),
    "out is (48, 64, 3) uint8 but the result is (8, 8, 3)": lambda: px.resize(
        IMAGE, **SIZE, out=IMAGE.copy()
    ),
    "out overlaps the input": lambda: px.flip(IMAGE, "both", out=IMAGE),
    "nms_padded: out overlaps an input": lambda: px.nms_padded(
        FOUR[None], FOUR[:, :1], box_format="xyxy", out=[FOUR.view(np.int64)[:1]], max_count=2
    ),
    "out overlaps another tensor of out": lambda: px.mean_std(IMAGE, out=[np.zeros(3)] * 2),
    "flip: item 0 of out is missing": lambda: px.flip([IMAGE], "both", out=[None]),
    "draw: item 1 of out is missing": lambda: px.draw(
        [IMAGE, IMAGE], px.Drawing(), out=[IMAGE.copy(), None]
    ),
    "split_channels: out must be a list of 3": lambda: px.split_channels(IMAGE, out=[None] * 3),
    "a box has 5 numbers": lambda: px.crop_resize(IMAGE, [[0, 0, 4, 4, 0.9]], **BOXES),
    "the call needs boxes": lambda: px.Pipeline().crop_resize(**BOXES)(IMAGE),
    "no step is crop_resize": lambda: px.Pipeline()(IMAGE, []),
    "cannot stack image 1": lambda: px.resize([IMAGE, IMAGE[..., :1]], **SIZE),
    "an empty list has no shape": lambda: px.resize([], **SIZE),
    'unknown device "gpu"': lambda: px.flip(IMAGE, "both", device="gpu"),
    "7 is not the handle of a CUDA stream": lambda: px.flip(IMAGE, "both", stream=7),
    'step 1: unknown op "blur"': lambda: px.Pipeline.from_json('{"steps": [{"op": "blur"}]}'),
    'unknown preset "resnet"': lambda: px.presets.by_name("resnet"),
    "plane 1 of nv12": lambda: px.Image("nv12", [noise(4, 4), noise(4, 4)]),
    "did not enter": lambda: px.Stream.borrow(0).__exit__(None, None, None),
}


@pytest.mark.parametrize("message", WRONG_TYPE)
def test_a_wrong_type(message):
    with pytest.raises(TypeError, match=re.escape(message)):
        WRONG_TYPE[message]()


@pytest.mark.parametrize("message", WRONG_VALUE)
def test_a_wrong_value(message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        WRONG_VALUE[message]()
    assert type(caught.value) is px.InvalidArgument


def test_files_that_cannot_be_read_or_written(tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    for name in ("notes.png", "absent.jpg"):
        with pytest.raises(OSError, match=name) as caught:
            px.load(tmp_path / name)
        assert type(caught.value) is px.IoError
    with pytest.raises(px.Error, match="float32"):
        px.save(tmp_path / "new.png", px.normalize(IMAGE))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.png"]


def test_a_gpu_that_is_not_there():
    with pytest.raises(RuntimeError, match="cuda:99 is not available") as caught:
        px.wrap(IMAGE).to("cuda:99")
    twin = pickle.loads(pickle.dumps(caught.value))  # as from a worker process
    assert (type(twin), str(twin)) == (px.DeviceError, str(caught.value))


def test_a_pipeline_that_cannot_be_stored_can_be_compared():
    huge = np.broadcast_to(np.uint8(0), (12000, 12000))
    steps = px.Pipeline().composite(background=huge, mask=huge)
    with pytest.raises(px.InvalidArgument, match="to_json"):
        steps.to_json()
    assert [px.Pipeline(), steps].index(steps) == 1
    assert steps in {px.Pipeline(), steps}


def test_mixed_devices(gpu):
    with pytest.raises(ValueError, match="image 1 is on cuda:0 but image 0 is on cpu"):
        px.flip([IMAGE, on(gpu, IMAGE)], "both")


def test_a_refused_call_leaves_out_untouched(device):
    out = on(device, np.zeros((2, 8, 8, 3), np.uint8))
    with pytest.raises(ValueError, match="image 1"):
        px.crop([IMAGE, IMAGE[:4]], **SIZE, out=out)
    assert not out.numpy().any()
