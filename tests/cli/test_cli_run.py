"""What `pixloom run` computes, against the reference libraries."""

import json
import re

import cv2
import numpy as np
import pytest
from cli_support import assert_same, each_device, noise, pillow, refused, run, shared_images, write
from PIL import Image


@each_device
def test_imagenet_preset_equals_torchvision_on_photographs(tmp_path, device):
    photos = shared_images() / "photos"
    report = run(photos, "--preset", "imagenet", "-o", tmp_path / "batch.npy", device=device)

    from torchvision import transforms

    reference = transforms.Compose(
        [
            transforms.Resize(256),
            transforms.CenterCrop(224),
            transforms.ToTensor(),
            transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ]
    )
    rows = [reference(Image.open(path).convert("RGB")).numpy() for path in sorted(photos.iterdir())]
    assert_same(np.load(tmp_path / "batch.npy"), np.stack(rows))
    assert re.search(rf"^device +{device}", report, re.M)
    assert re.search(rf"^throughput +[\d.]+ images/s: {len(rows)} images", report, re.M)
    assert f"{len(rows)}x3x224x224 NCHW float32" in report


@each_device
def test_gpu_decode_is_close_on_a_gpu_and_exact_without(tmp_path, device):
    photo = shared_images() / "photos/rocket.jpg"
    report = run(photo, "--gpu-decode", "-o", tmp_path / "out.npy", device=device)
    assert ("nvJPEG" if device == "cuda" else "libjpeg-turbo") in report
    error = np.abs(np.load(tmp_path / "out.npy")[0] - pillow(photo).astype(int))
    assert error.mean() < 1 if device == "cuda" else not error.any()


@each_device
@pytest.mark.parametrize("size", [(320, 240), (300, 225)])
def test_resize_equals_opencv(tmp_path, device, size):
    image = noise(1280, 960)
    source = write(tmp_path / "in.png", image, compress_level=0)
    run(source, "--resize", "{}x{}".format(*size), "-o", tmp_path / "out.png", device=device)
    assert_same(pillow(tmp_path / "out.png"), cv2.resize(image, size))


def border(image, *sides, kind=cv2.BORDER_CONSTANT, fill=(0, 0, 0)):
    return cv2.copyMakeBorder(image, *sides, kind, value=fill)


def floats(*values):
    return np.array(values, np.float32)


# For an image of 60x40.
STEPS = {
    "--crop 3,7,21,10": lambda x: x[7:17, 3:24],
    "--center-crop 20X10": lambda x: x[15:25, 20:40],
    "--resize 17x9,filter=area": lambda x: cv2.resize(x, (17, 9), interpolation=cv2.INTER_AREA),
    "--resize shorter=20,max-size=99,filter=cubic,like=pillow": lambda x: np.asarray(
        Image.fromarray(x).resize((30, 20), Image.BICUBIC)
    ),
    "--letterbox 45x40,fill=1,2,3": lambda x: border(
        cv2.resize(x, (45, 30)), 5, 5, 0, 0, fill=(1, 2, 3)
    ),
    "--pad 1,2,3,4,border=reflect": lambda x: border(x, 1, 2, 3, 4, kind=cv2.BORDER_REFLECT),
    "--pad-to multiple=32": lambda x: border(x, 0, 24, 0, 4),
    "--flip vertical": lambda x: x[::-1],
    "--convert-color gray": lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY)[..., None],
    "--normalize float16,scale=1/127.5,mean=.5,-1,0,std=2": lambda x: (
        (x * floats(1 / 127.5) - floats(0.5, -1, 0)) / floats(2)
    ).astype(np.float16),
    "--cast uint16,scale=257": lambda x: x.astype(np.uint16) * np.uint16(257),
    "--to-layout chw": lambda x: x.transpose(2, 0, 1),
    "--invert --transpose --turn -1": lambda x: np.rot90((255 - x).transpose(1, 0, 2), -1),
    "--turn --normalize --turn 2": lambda x: np.rot90(x, 3) * floats(1 / 255),
    "--gaussian-blur 5,sigma=1.2": lambda x: cv2.GaussianBlur(x, (5, 5), 1.2),
    "--sobel 0,1,dtype=int16": lambda x: cv2.Sobel(x, cv2.CV_16S, 0, 1),
    "--canny 300,600,L2-gradient=True": lambda x: cv2.Canny(x, 300, 600, L2gradient=True)[
        ..., None
    ],
    "--reorder-channels 2,2,0": lambda x: x[..., [2, 2, 0]],
    "--erode mask=1,0,0:0,1,1:0,0,1": lambda x: cv2.erode(
        x, np.uint8([[1, 0, 0], [0, 1, 1], [0, 0, 1]])
    ),
    "--draw-boxes 2,3,9,8:,box-format=xywh,colors=9,8,7,thickness=1": lambda x: cv2.rectangle(
        x.copy(), (2, 3, 9, 8), (9, 8, 7)
    ),
    "--crop 0,0,30,20 --flip horizontal --crop 1,2,9,8": lambda x: x[:20, 29::-1][2:10, 1:10],
    "--flip horizontal --crop 0,0,30,20 --crop=1,2,9,8": lambda x: x[:, ::-1][2:10, 1:10],
}


@each_device
@pytest.mark.parametrize("flags", STEPS)
def test_step_flags_apply_in_order(tmp_path, device, flags):
    image = noise(60, 40)
    source = write(tmp_path / "in.png", image)
    # The input follows the flags, which must not swallow it.
    run(*flags.split(), source, "-o", tmp_path / "out.npy", device=device)
    assert_same(np.load(tmp_path / "out.npy"), STEPS[flags](image)[None])


@each_device
def test_pictures_and_tables_of_steps_come_from_files(tmp_path, device):
    image, behind, mask = noise(60, 40), noise(60, 40, seed=1), noise(60, 40, 1, seed=2)
    for name, pixels in (("in", image), ("behind", behind), ("mask", mask)):
        write(tmp_path / f"{name}.png", pixels)
    table = noise(256, 1, 1)[0]
    np.save(tmp_path / "table.npy", table)
    flags = ["in.png", "--composite", "behind.png,mask=mask.png", "--lookup", "table.npy", "-o"]
    run(*flags, "out.npy", cwd=tmp_path, device=device)
    expected = Image.composite(*map(Image.fromarray, (image, behind, mask)))
    assert_same(np.load(tmp_path / "out.npy")[0], table[np.asarray(expected)])
    for name in ("mask.png", "table.npy"):
        assert "would overwrite an input" in refused(tmp_path, *flags, name)


def test_the_seed_decides_random_steps(tmp_path):
    write(tmp_path / "in.png", noise(60, 40))

    def drawn(*flags):
        run("in.png", "in.png", "--gaussian-noise", 9, *flags, "-o", "out.npy", cwd=tmp_path)
        return np.load(tmp_path / "out.npy")

    first = drawn()
    assert (first[0] != first[1]).any()
    assert_same(drawn("--seed", 0), first)
    assert (drawn("--seed", 1) != first).any()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pipeline_file_takes_its_place_among_the_flags(tmp_path, encoding):
    image = noise(60, 40)
    write(tmp_path / "in.png", image)
    text = json.dumps({"steps": [{"op": "resize", "width": 25, "height": 15}]}, indent=2)
    (tmp_path / "steps.json").write_text(text, encoding, newline="\r\n")
    flags = "in.png --crop 1,2,50,30 --pipeline steps.json --flip vertical -o out.npy"
    run(*flags.split(), cwd=tmp_path)
    assert_same(np.load(tmp_path / "out.npy")[0], cv2.resize(image[2:32, 1:51], (25, 15))[::-1])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--resize 256", "--resize 256: give WxH, or name=value for any of width, height, shorter"),
        ("--resize 0x10", "--resize 0x10: resize: width"),
        ("--resize 2.5x10", "width = 2.5 is not a whole number"),
        ("--resize 8x8,filter=best", "lanczos"),
        ("--resize 8x8,fitler=area", 'unknown argument "fitler"; use one of width'),
        ("--resize 8x8,width=9", "width is given twice"),
        ('--flip both"},{"op":"flip', "horizontal"),
        ("--crop 0,0,2.5,3", 'width is "2.5" but must be a whole number'),
        ("--resize 8x8,antialias=1", "must be true or false"),
        ("--convolve 1,2,3:4,5", "must be rows of one length"),
        ("--inpaint absent.png", '--inpaint absent.png: load "absent.png"'),
        ("--threshold 9,chosen=in.png", 'unknown argument "chosen"'),
        ("--gaussian-blur", "--gaussian-blur: gaussian_blur: "),
        ("--invert=false", "invert"),
        ("--crop 1,2,3", "give X,Y,W,H"),
        ("--crop 1,2,,4", "a value is missing"),
        ("--crop 50,0,20,10", '"in.png": crop: x + width = 70 exceeds the width 60'),
        ("--normalize mean=1,2", '"in.png": normalize: mean has 2 values'),
        ("--normalize scale=1/0", 'scale is "1/0" but must be a number'),
        ("--normalize bfloat16", "NumPy has no bfloat16"),
        ("--preset resnet", "imagenet, clip, yolo"),
        ("--pipeline absent.json", "absent.json: No such file"),
        ("--pipeline .", "Is a directory"),
        ("--pipeline in.png", "--pipeline in.png: pipeline JSON"),
        ("--sharpen", "--sharpen"),
        ("--quality 101", "--quality"),
        ("--threads -1", "-1"),
    ],
)
def test_bad_arguments_are_named(tmp_path, flags, cause):
    write(tmp_path / "in.png", noise(60, 40))
    assert cause in refused(tmp_path, "in.png", *flags.split(), "-o", "out.npy")


@pytest.mark.parametrize(("device", "cause"), [("cuda:99", "cuda:99"), ("tpu", "tpu")])
def test_missing_device_is_named(tmp_path, device, cause):
    write(tmp_path / "in.png", noise(6, 4))
    assert cause in refused(tmp_path, "in.png", "-o", "out.npy", device=device)
