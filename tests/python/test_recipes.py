"""Recipes and the Ray stage, as far as they need neither transformers nor Ray.

tests/integration holds them to the real processors, and runs a cluster.
"""

import json
import sys

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from support import check, images, noise, on, same, sides

import pixloom as px
from pixloom.ray import Stage


def recipe(folder, name="ViT", **settings):
    text = json.dumps({"image_processor_type": name + "ImageProcessor", **settings}, indent=2)
    # As an editor on Windows saves it.
    (folder / "preprocessor_config.json").write_text(text, "utf-8-sig", newline="\r\n")
    return px.Pipeline.from_huggingface(folder)


def test_the_defaults_of_clip_are_the_preset(tmp_path):
    assert recipe(tmp_path, "CLIP") == px.presets.clip()
    file = str(tmp_path / "preprocessor_config.json")
    assert px.Pipeline.from_huggingface(file) == px.presets.clip()


def test_a_recipe_survives_json(tmp_path):
    for name in ["Detr", "MobileViT"]:
        pipeline = recipe(tmp_path, name)
        assert px.Pipeline.from_json(pipeline.to_json()) == pipeline


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Donut", {}, "DonutImageProcessor is not supported"),
        ("ViTHybrid", {}, "ViTHybridImageProcessor is not supported"),
        ("ViT", {"do_thumbnail": True}, "do_thumbnail is true, which is not supported for ViT"),
        ("Detr", {"do_center_crop": True}, "do_center_crop is true, which is not supported"),
        ("ViT", {"auto_map": {"AutoImageProcessor": "x.Y"}}, "a model's own code"),
        ("ViT", {"size": {"max_height": 8, "max_width": 8}}, "size is .*max_height.* but only"),
        ("ViT", {"size": {"height": 8}}, "size is .* but only height with width"),
        ("ViT", {"size": "224"}, 'size is "224" but sides must be whole numbers'),
        ("ViT", {"size": 1e30}, "size is 1e.30 but sides must be"),
        ("ViT", {"resample": 6}, "resample is 6"),
        ("ViT", {"do_resize": "no"}, 'do_resize is "no" but must be true or false'),
        ("ViT", {"image_std": [1, 1]}, "image_std is .* but must be one number or three"),
        ("ViT", {"do_center_crop": True}, "crop_size is missing"),
        ("ConvNext", {"size": 224, "crop_pct": 0}, "crop_pct is 0"),
    ],
)
def test_what_is_not_supported_is_named(tmp_path, name, settings, message):
    with pytest.raises(px.InvalidArgument, match=message) as caught:
        recipe(tmp_path, name, **settings)
    assert str(tmp_path) in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not JSON"),
        ("[]", "holds no JSON object"),
        ("{}", "no image_processor_type"),
        ('{"a":' * 100000, "nested too deeply"),
        ('{"a":[' + "{}," * 400000 + "{}]}", "no image_processor_type"),
        ('{"a": \xe9}', r"is not JSON: .*last read: '.a.: \?'"),
    ],
    ids=["empty", "list", "untyped", "deep", "long", "latin-1"],
)
def test_a_broken_file_is_named(tmp_path, text, message):
    (tmp_path / "preprocessor_config.json").write_text(text, encoding="latin-1")
    with pytest.raises(px.InvalidArgument, match=message):
        px.Pipeline.from_huggingface(tmp_path)


def test_a_missing_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    for place, message in [
        (tmp_path, "the folder has no preprocessor_config.json"),
        ("absent/config.json", "no such file or folder$"),
        ("nobody/nothing", "pip install huggingface_hub"),
    ]:
        with pytest.raises(px.IoError, match=message):
            px.Pipeline.from_huggingface(place)


def test_detr_rounds_sizes_its_own_way():
    def size(width, height, **how):
        pipeline = px.Pipeline().resize(shorter=800, max_size=1333, **how)
        geometry = pipeline.geometry(width=width, height=height)
        return geometry.width, geometry.height

    assert size(1920, 1080) == (1333, 749)
    assert size(1920, 1080, size_rule="detr") == (1333, 750)
    with pytest.raises(px.InvalidArgument, match="size_rule only goes with max_size"):
        px.Pipeline().resize(shorter=8, size_rule="detr")


@given(image=images(channels=(3,)), width=sides, height=sides)
def test_a_centre_crop_with_a_fill_pads_small_images(device, image, width, height):
    x, y = (image.shape[1] - width) // 2, (image.shape[0] - height) // 2
    expected = np.asarray(PIL.Image.fromarray(image).crop((x, y, x + width, y + height)))
    tensor = on(device, image)
    check(device, lambda: px.center_crop(tensor, width=width, height=height, fill=0), expected)


def column(items):
    return np.array([*items, None], object)[:-1]


def test_the_stage_takes_paths_bytes_and_pixels(device, tmp_path):
    pixels = [noise(20 + i, 30, 3, seed=i) for i in range(3)]
    paths = [str(tmp_path / f"{i}.png") for i in range(3)]
    for path, image in zip(paths, pixels, strict=True):
        px.save(path, image)
    pipeline = px.presets.clip()
    stage = Stage(pipeline, column="in", output="out", device=device)
    for items in [paths, [px.encode(image, "png") for image in pixels], pixels]:
        result = stage({"in": column(items), "label": np.arange(3)})
        assert set(result) == {"out", "label"} | ({"in"} if items is paths else set())
        same(result["out"], pipeline(pixels))


def test_the_stage_names_a_bad_file_and_may_skip_it(device, caplog):
    image = noise(5, 7, 3)
    batch = {"image": column([b"junk", px.encode(image, "png")]), "path": column(["bad", "good"])}
    flip = px.Pipeline().flip("vertical")
    with pytest.raises(px.IoError, match='"bad": decode'):
        Stage(flip, device=device)(batch)
    result = Stage(flip, device=device, skip_bad=True)(batch)
    assert result["path"].tolist() == ["good"]
    same(result["image"][0], image[::-1])
    assert '"bad"' in caplog.text
    with pytest.raises(px.InvalidArgument, match="no column 'bytes'; the batch has image, path"):
        Stage(flip, column="bytes")(batch)
