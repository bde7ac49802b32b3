"""Pipelines, batches, presets and JSON."""

import copy
import json
import os
import pickle

import cv2
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import MEAN, STD, check, images, noise, on, optional, same

import pixloom as px

STEPS = [
    ("resize", {"width": 21, "height": 14}),
    ("resize", {"shorter": 9, "filter": "cubic", "like": "pillow"}),
    ("letterbox", {"width": 16, "height": 19, "fill": (1, 2, 3)}),
    ("center_crop", {"width": 1, "height": 1}),
    ("pad", {"top": 2, "right": 3, "fill": 50}),
    ("pad", {"left": 4, "border": "reflect"}),
    ("pad_to", {"multiple": 8, "anchor": "center"}),
    ("flip", {"direction": "both"}),
    ("convert_color", {"source": "rgb", "target": "bgr"}),
    ("normalize", {"mean": MEAN, "std": STD, "dtype": "float16"}),
    ("cast", {"dtype": "uint8", "scale": 3.0}),
    ("to_layout", {"layout": "CHW"}),
]
chains = st.lists(st.sampled_from(STEPS), min_size=1, max_size=5)


def build(chain):
    steps = px.Pipeline()
    for name, how in chain:
        steps = getattr(steps, name)(**how)
    return steps


@given(
    image=images(channels=[3], height=st.integers(7, 20), width=st.integers(7, 20)), chain=chains
)
def test_a_pipeline_equals_its_steps_one_by_one(device, image, chain):
    expected = image
    for name, how in chain:
        expected = getattr(px, name)(expected, **how)
    tensor = on(device, image)
    check(device, lambda: build(chain)(tensor), expected)
    check(device, lambda: build(chain)(image, device=device), expected)


@given(chain=chains)
def test_a_pipeline_survives_json_pickle_and_repr(chain):
    steps = build(chain)
    for twin in [
        px.Pipeline.from_json(steps.to_json()),
        px.Pipeline.from_json(steps.to_json().encode("utf-16")),
        pickle.loads(pickle.dumps(steps)),
        copy.deepcopy(steps),
        eval(repr(steps), {"Pipeline": px.Pipeline}),
        build(chain[:1]).then(build(chain[1:])),
    ]:
        assert twin == steps
        assert hash(twin) == hash(steps)
    assert steps != steps.flip("both")
    assert steps != "a string"
    stored = json.loads(steps.to_json())["steps"]
    for step, (name, how) in zip(stored, chain, strict=True):
        assert step.items() >= json.loads(json.dumps({"op": name, **how})).items()


def test_builders_leave_the_pipeline_as_it_was():
    base = px.Pipeline().flip("vertical")
    base.resize(shorter=3)
    assert repr(base) == "Pipeline().flip(direction='vertical')"


@pytest.mark.sanitizer
def test_the_steps_decide_whether_a_list_is_stacked(device):
    pair = [noise(454, 500, 3), noise(355, 500, 3)]
    stacked = px.resize([on(device, image) for image in pair], width=64, height=48)
    assert stacked.layout == "NHWC"
    same(stacked, np.stack([cv2.resize(image, (64, 48)) for image in pair]))

    twins = [noise(384, 384, 4, seed=seed) for seed in (1, 2)]
    grays = px.convert_color(tuple(on(device, image) for image in twins), "rgba", "gray")
    assert isinstance(grays, list)
    for gray, image in zip(grays, twins, strict=True):
        same(gray[..., 0], cv2.cvtColor(image, cv2.COLOR_RGBA2GRAY))
    assert px.flip([], "both") == []


@pytest.mark.sanitizer
def test_out_receives_the_result(device):
    pair = [noise(9, 8, 3), noise(5, 6, 3)]
    expected = np.stack([cv2.resize(image, (4, 3)) for image in pair])
    canvas = on(device, np.zeros((2, 3, 10, 3), np.uint8))
    result = px.resize(pair, width=4, height=3, out=canvas[:, :, 2:6])
    assert (result.address, result.device) == (canvas[:, :, 2:6].address, device)
    same(canvas, np.pad(expected, [(0, 0), (0, 0), (2, 4), (0, 0)]))

    outs = [np.empty_like(image) for image in pair]
    results = px.flip([on(device, image) for image in pair], "vertical", out=outs)
    for result, out, image in zip(results, outs, pair, strict=True):
        assert result.address == out.ctypes.data
        same(out, image[::-1])


def test_explain_counts_passes_and_bytes(device):
    steps = px.Pipeline().resize(width=10, height=10).normalize().to_layout("CHW")
    text = steps.explain([noise(20, 30, 3), noise(7, 9, 3)], device=device)
    assert text.startswith(f"1 pass on {device}")
    assert "resize, normalize, to_layout" in text
    assert "writes 2400 bytes" in text
    assert steps.resize(shorter=3).explain(noise(20, 30, 3)).startswith("2 passes on cpu")


@pytest.fixture(params=["noise", "photos"])
def pictures(request):
    if request.param == "photos":
        return [Image.open(path).convert("RGB") for path in request.getfixturevalue("photos")]
    return [Image.fromarray(noise(h, w, 3)) for h, w in [(48, 64), (331, 259), (256, 259)]]


def test_imagenet_equals_torchvision(device, pictures):
    from torchvision import transforms as t

    steps = t.Compose([t.Resize(256), t.CenterCrop(224), t.ToTensor(), t.Normalize(MEAN, STD)])
    expected = np.stack([steps(picture).numpy() for picture in pictures])
    same(px.presets.imagenet()(pictures, device=device), expected)


def test_presets_honour_the_tag(device):
    image = noise(30, 40, 3)
    for name in ("imagenet", "clip", "yolo"):
        steps = px.presets.by_name(name)
        assert steps == getattr(px.presets, name)()
        same(steps(px.wrap(image[..., ::-1], color="bgr"), device=device), steps(image))


def test_clip_equals_pillow_and_numpy(device, pictures):
    mean = np.float32([0.48145466, 0.4578275, 0.40821073])
    std = np.float32([0.26862954, 0.26130258, 0.27577711])
    for picture, result in zip(pictures, px.presets.clip()(pictures, device=device), strict=True):
        w, h = (224 * side // min(picture.size) for side in picture.size)
        x, y = (w - 224) // 2, (h - 224) // 2
        middle = picture.resize((w, h), Image.Resampling.BICUBIC).crop((x, y, x + 224, y + 224))
        unit = (np.asarray(middle) * (1 / 255)).astype(np.float32)
        same(result, ((unit - mean) / std).transpose(2, 0, 1))


def pillow_processor(model, **how):
    os.environ.setdefault("HF_HUB_OFFLINE", "1")
    transformers = optional("transformers")
    # Version 5 gave the plain name to a processor built on torchvision.
    name = f"{model}ImageProcessor"
    processor = (getattr(transformers, name + "Pil", None) or getattr(transformers, name))(**how)
    return lambda pictures: np.stack(processor(pictures)["pixel_values"])


def test_clip_equals_the_processor_of_transformers(device, pictures):
    same(px.presets.clip()(pictures, device=device), pillow_processor("CLIP")(pictures))


def test_mobilevit_preprocessing_with_its_channel_order(device):
    picture = Image.fromarray(noise(48, 64, 3))
    result = (
        px.Pipeline()
        .resize(shorter=20, filter="cubic", like="pillow")
        .center_crop(width=18, height=18)
        .convert_color("rgb", "bgr")
        .normalize(like="pillow")
        .to_layout("NCHW")
    )(picture, device=device)
    middle = np.asarray(picture.resize((26, 20), Image.Resampling.BICUBIC))[1:19, 4:22, ::-1]
    same(result, (middle / 255).astype(np.float32).transpose(2, 0, 1)[None])
    sizes = {"size": {"shortest_edge": 20}, "crop_size": {"height": 18, "width": 18}}
    same(
        result, pillow_processor("MobileViT", resample=Image.Resampling.BICUBIC, **sizes)([picture])
    )


def test_yolo_equals_an_opencv_letterbox(device, pictures):
    boxed = [oracles.opencv_letterbox(np.asarray(one), 640, 640, 114) for one in pictures[:2]]
    expected = np.stack(boxed).transpose(0, 3, 1, 2).astype(np.float32) / 255
    same(px.presets.yolo()(pictures[:2], device=device), expected)


@pytest.mark.sanitizer
def test_a_large_host_image_gives_the_same_pixels_on_the_gpu(gpu):
    for image in (noise(1440, 2560, 3), noise(480, 640, 3)):
        for steps in (px.presets.imagenet(), px.Pipeline().resize(width=224, height=224)):
            result = steps(image, device=gpu)
            assert result.device == gpu
            same(result, steps(image))
