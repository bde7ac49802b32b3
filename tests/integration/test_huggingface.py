"""`from_huggingface` against the real processors. Tests with "hub" in their name download."""

import json
import runpy
import sys

import manual
import numpy as np
import PIL.Image
import pytest
import transformers
from support import ROOT, noise, same
from transformers.image_transforms import get_size_with_aspect_ratio

import pixloom as px

# Odd margins for the centre crops, and ratios at which DETR's longest edge wins.
SIZES = [(333, 251), (251, 334), (224, 224), (97, 415), (611, 203), (31, 30)]

each_back_end = pytest.mark.parametrize("like", ["pillow", "torchvision"])


def processor_at(place, like):
    backend = "pil" if like == "pillow" else like
    return transformers.AutoImageProcessor.from_pretrained(place, backend=backend)


def check(pipeline, processor, device, images=()):
    """Floats must be identical. So, then, are the bytes that they are made from."""
    for image in [*(noise(h, w, 3, seed=w) for w, h in SIZES), *images]:
        expected = processor(PIL.Image.fromarray(image))["pixel_values"][0]
        same(pipeline(image, device=device), np.asarray(expected), note=f"{image.shape}:")


def check_settings(folder, settings, like, device):
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    check(px.Pipeline.from_huggingface(folder, like=like), processor_at(folder, like), device)


@each_back_end
@pytest.mark.parametrize(
    "name",
    [
        "facebook/detr-resnet-50",
        "facebook/dinov2-small",
        "google/vit-base-patch16-224",  # names no processor, so its config.json decides
        "microsoft/resnet-50",
    ],
)
def test_models_on_the_hub(name, like, device, photos):
    pipeline = px.Pipeline.from_huggingface(name, like=like)
    check(pipeline, processor_at(name, like), device, [px.load(photos[0]).numpy()])


def test_a_name_that_the_hub_lacks_is_reported(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(px.IoError, match='"nobody/nothing": there is no such file or folder, and'):
        px.Pipeline.from_huggingface("nobody/nothing")


CLASSES = "Beit Bit Blip CLIP ConvNext DeiT Detr MobileNetV2 MobileViT Siglip ViT"


@pytest.mark.parametrize("name", CLASSES.split())
def test_the_defaults_of_each_class_and_what_it_saves(name, tmp_path, device):
    check_settings(tmp_path, {"image_processor_type": name + "ImageProcessor"}, "pillow", device)
    from_defaults = px.Pipeline.from_huggingface(tmp_path)
    processor_at(tmp_path, "pillow").save_pretrained(tmp_path)
    assert px.Pipeline.from_huggingface(tmp_path) == from_defaults


MODELS = """beit bit blip blip-2 clip convnext convnextv2 cvt data2vec-vision deit detr dinov2
    mobilenet_v2 mobilevit regnet resnet siglip swin swinv2 table-transformer vit vit_mae vit_msn"""


def test_the_model_type_picks_the_class_that_transformers_picks(tmp_path):
    from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES

    for model in MODELS.split():
        (tmp_path / "config.json").write_text(json.dumps({"model_type": model}))
        (tmp_path / "preprocessor_config.json").write_text("{}")
        by_model = px.Pipeline.from_huggingface(tmp_path)
        named = {"image_processor_type": IMAGE_PROCESSOR_MAPPING_NAMES[model]["pil"]}
        (tmp_path / "preprocessor_config.json").write_text(json.dumps(named))
        assert px.Pipeline.from_huggingface(tmp_path) == by_model, model


def edges(shortest, longest):
    return {"shortest_edge": shortest, "longest_edge": longest}


@each_back_end
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("CLIPFeatureExtractor", {"size": 224, "crop_size": 224, "resample": 3}),
        ("CLIPImageProcessor", {"size": 45, "crop_size": [33, 42], "resample": 0}),
        ("CLIPImageProcessor", {"size": 45, "default_to_square": True, "do_center_crop": False}),
        ("ViTFeatureExtractor", {"size": 37, "image_mean": 0.3, "image_std": 0.7}),
        ("ViTImageProcessorFast", {"size": [30, 41], "resample": 1, "do_normalize": None}),
        ("ViTImageProcessor", {"do_rescale": False, "do_normalize": False}),  # the bytes
        ("ViTImageProcessor", {"do_resize": False, "do_rescale": False}),
        ("ViTImageProcessor", {"rescale_factor": 1 / 127.5, "do_normalize": False}),
        ("ViTImageProcessor", {"size": 20, "do_pad": True, "pad_size": 32}),
        ("ConvNextFeatureExtractor", {"size": 99, "crop_pct": 0.9}),
        ("ConvNextFeatureExtractor", {"size": 383}),
        ("ConvNextImageProcessor", {"size": {"shortest_edge": 384}, "crop_pct": 0.5}),
        ("DeiTFeatureExtractor", {"size": 50, "crop_size": 43}),
        ("DetrFeatureExtractor", {"size": 80, "max_size": 133}),
        ("DetrImageProcessor", {"size": edges(80, 133), "pad_size": {"height": 140, "width": 135}}),
        ("DetrImageProcessor", {"size": {"height": 40, "width": 50}}),
        ("BitImageProcessor", {"size": edges(80, 133), "do_center_crop": False}),
        ("MobileViTFeatureExtractor", {"size": 20, "crop_size": 18, "do_flip_channels": True}),
        ("SiglipImageProcessor", {"size": 40}),
    ],
    ids=str,
)
def test_old_spellings_and_other_settings(name, settings, like, tmp_path, device):
    key = "feature_extractor_type" if "Feature" in name else "image_processor_type"
    check_settings(tmp_path, {key: name, **settings}, like, device)


def test_a_processor_of_images_and_text(tmp_path, device):
    processor = transformers.CLIPImageProcessorPil(size=40, crop_size=35)
    settings = {"image_processor": json.loads(processor.to_json_string())}
    (tmp_path / "processor_config.json").write_text(json.dumps(settings))
    check(px.Pipeline.from_huggingface(tmp_path), processor_at(tmp_path, "pillow"), device)


def test_detr_sizes():
    pipeline = px.Pipeline().resize(shorter=800, max_size=1333, size_rule="detr")
    drawn = np.random.default_rng(0).integers(8, 4000, (20000, 2)).tolist()
    near = [(width, height) for width in range(1320, 1345) for height in range(600, 810)]
    for width, height in drawn + near:
        geometry = pipeline.geometry(width=width, height=height)
        expected = get_size_with_aspect_ratio((height, width), 800, 1333)
        assert (geometry.height, geometry.width) == expected, (width, height)


@pytest.mark.parametrize("page", manual.pages_that_need("hub"))
def test_a_page_runs_with_the_hub(page, tmp_path, monkeypatch):
    manual.run(page, "hub", tmp_path, monkeypatch)


def test_a_resnet_from_the_hub_knows_the_cat_and_the_cup(photos, monkeypatch, capsys):
    files = [str(photos[0].with_name(name)) for name in ("chelsea.png", "coffee.png")]
    monkeypatch.setattr(sys, "argv", ["classify.py", *files])
    runpy.run_path(str(ROOT / "examples/classify.py"))
    cat, cup = (line.split(": ")[1] for line in capsys.readouterr().out.splitlines())
    assert "cat" in cat
    assert "espresso" in cup or "cup" in cup
