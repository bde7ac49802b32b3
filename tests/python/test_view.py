"""What the viewer shows, without a window."""

import io
import sys
import types

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from support import MEAN, STD, images, noise, on, python, same

import pixloom as px

BACKGROUND = 48


def gray(levels):
    return np.repeat(np.asarray(levels, np.uint8)[..., None], 3, -1)


def png(data):
    return np.asarray(PIL.Image.open(io.BytesIO(data)))


@pytest.fixture
def headless(monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path


@given(image=images(channels=(3,)))
def test_bytes_are_shown_as_they_are_with_any_strides(device, image):
    same(px.preview(on(device, image)), image)
    same(px.preview(on(device, image).with_color("bgr")), image[..., ::-1])


def test_a_pitched_tensor(device):
    image = noise(7, 11, 3)
    pitched = px.Tensor.empty(image.shape, device=device, row_alignment=256)
    px.copy(image, pitched)
    same(px.preview(pitched), image)


@pytest.mark.parametrize("layout", ["CHW", "WHC", "HCW", "NCHW", "NTHWC"])
def test_any_layout(device, layout):
    image = noise(7, 11, 3)
    labels = "NT"[: len(layout) - 3] + "HWC"
    tensor = on(device, image.reshape((1,) * (len(layout) - 3) + image.shape), labels)
    same(px.preview(tensor.permute(layout).packed()), image)


def test_channels_first_is_recognised_without_a_layout():
    image = noise(7, 11, 3)
    for shape in [(3, 7, 11), (1, 3, 7, 11), (1, 1, 3, 7, 11)]:
        same(px.preview(image.transpose(2, 0, 1).reshape(shape)), image)


def test_vectors_and_scalars():
    same(px.preview(np.array([0, 100, 200], np.uint8)), gray([[0, 100, 200]]))
    same(px.preview(np.array(0.2, np.float32)), gray([[51]]))


@pytest.mark.parametrize(
    "dtype",
    ["int8", "uint16", "int16", "uint32", "int32", "int64", "float16", "float32", "float64"],
)
def test_one_channel_of_any_dtype_is_stretched(device, dtype):
    values = np.array([[10, 20, 30], [40, 50, 60]], dtype)
    same(px.preview(on(device, values)), gray([[0, 51, 102], [153, 204, 255]]))


def test_extreme_values_are_stretched():
    for low, high, dtype in [(-(2**63), 2**63 - 1, "int64"), (-1.7e308, 1.7e308, "float64")]:
        same(px.preview(np.array([[low, high / 5, high]], dtype)), gray([[0, 153, 255]]))
    same(px.preview(np.array([[0, 2**64 - 1]], np.uint64)), gray([[0, 255]]))
    same(px.preview(np.array([[1e-7, 2.1e-7, 6.5e-7]], np.float32)), gray([[0, 51, 255]]))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize(
    "how", [{}, {"scale": 1}, {"mean": 0.5, "std": 0.5}, {"mean": MEAN, "std": STD}]
)
def test_a_normalised_picture_has_its_own_colours(device, how, dtype):
    image = noise(20, 30, 3)
    tensor = px.Pipeline().normalize(**how, dtype=dtype).to_layout("CHW")(image, device=device)
    same(px.preview(tensor), image, within=1 if dtype == "bfloat16" else 0)


def test_normalisations_are_told_apart_where_their_ranges_overlap():
    dull = noise(224, 224, 3) // 4 + 96  # lies within -1 to 1 under each of them
    same(px.preview(px.presets.clip()(dull)), dull)
    same(px.preview(px.normalize(dull, mean=MEAN, std=STD)), dull)
    same(px.preview(px.normalize(dull, mean=0.5, std=0.5)), dull)
    same(px.preview(px.normalize(dull)), dull)


def test_low_and_high_override_the_choice():
    values = np.array([[0, 10, 12, 20, 30]], np.float32)
    same(px.preview(values, low=10, high=20), gray([[0, 0, 51, 255, 255]]))
    same(px.preview(values, high=10), gray([[0, 255, 255, 255, 255]]))
    same(px.preview(values.astype(np.uint8), low=20, high=30), gray([[0, 0, 0, 0, 255]]))


def test_nan_is_magenta_and_infinity_does_not_spoil_the_range():
    shown = px.preview(np.array([[np.nan, -np.inf, 10, 12, 20, np.inf]], np.float32)).numpy()
    same(shown[0, 0], np.array([255, 0, 255], np.uint8))
    same(shown[:, 1:], gray([[0, 0, 51, 255, 255]]))
    same(px.preview(np.full((1, 1, 3), np.nan))[0, 0], shown[0, 0])


def test_masks_and_constants():
    mask = np.array([[True, False]])
    for dtype in ["bool", "uint8", "int64", "float32"]:
        same(px.preview(mask.astype(dtype)), gray([[255, 0]]))
    same(px.preview(np.zeros((1, 2), np.float32)), gray([[0, 0]]))
    same(px.preview(np.full((1, 2), 1000)), gray([[255, 255]]))


def test_pytorch_tensors_as_models_leave_them(device, torch):
    image = noise(7, 11, 3)
    tensor = torch.from_numpy(image).to(device).permute(2, 0, 1).float().requires_grad_() / 255
    same(px.preview(tensor), image)
    same(px.preview(tensor[0] > 0.5), gray((image[..., 0] > 127) * 255))


def test_alpha_lies_over_checks():
    image = noise(16, 16, 4)
    checks = gray(np.kron([[204, 153], [153, 204]], np.ones((8, 8))))
    layers = [PIL.Image.fromarray(x).convert("RGBA") for x in (checks, image)]
    expected = np.asarray(PIL.Image.alpha_composite(*layers))[..., :3]
    same(px.preview(image), expected, within=1)
    same(px.preview(px.wrap(image / np.float32(255), color="rgba")), expected, within=1)


def test_yuv_is_decoded(device):
    packed = noise(12, 10)
    expected = cv2.cvtColor(packed, cv2.COLOR_YUV2RGB_NV12)
    same(px.preview(px.Image("nv12", [packed[:8], packed[8:]]).to(device)), expected)
    same(px.preview(on(device, packed).with_color("nv12")), expected)


def test_planes_that_lie_apart(device):
    image = noise(7, 11, 3)
    planes = [on(device, image[..., c]) for c in (2, 1, 0)]
    same(px.preview(px.Image("bgr", planes)), image)


def test_a_batch_is_a_grid(device):
    batch = noise(3, 5, 6, 3)
    expected = np.full((11, 13, 3), BACKGROUND, np.uint8)
    expected[:5, :6], expected[:5, 7:], expected[6:, :6] = batch
    same(px.preview(on(device, batch)), expected)


def test_a_list_may_mix_sizes_and_dtypes(device):
    large, small = noise(8, 6, 3), noise(2, 2)
    expected = np.full((8, 13, 3), BACKGROUND, np.uint8)
    expected[:, :6], expected[3:5, 9:11] = large, gray(small)
    same(px.preview([on(device, large), small / np.float32(255)]), expected)


def test_feature_maps_lie_side_by_side_on_one_scale():
    maps = np.arange(6, dtype=np.float32)[:, None, None] * np.full((7, 7), 10)
    for tensor in [maps, maps[None], px.wrap(maps.transpose(1, 2, 0), "HWC").permute("HCW")]:
        same(px.preview(tensor)[::8, ::8], gray([[0, 51, 102], [153, 204, 255]]))


def test_a_large_picture_is_reduced_by_averaging():
    image = noise(40, 60, 3)
    same(px.preview(image, max_size=30), cv2.resize(image, (30, 20), interpolation=cv2.INTER_AREA))
    same(px.preview(np.full((1, 1000), 200, np.uint8), max_size=10), gray([[200] * 10]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: px.preview([]), "preview: there are no images"),
        (lambda: px.show(noise(0, 4, 3)), r"show: image 0 has the shape \(0, 4, 3\), which is"),
        (lambda: px.preview(noise(2, 2), low=1, high=1), "low is 1 but must be below high"),
        (lambda: px.Window(high=np.nan), "high is nan but must be finite"),
        (lambda: px.preview(noise(2, 2), max_size=0), "max_size is 0"),
        (lambda: px.Window().wait(-1), "seconds is -1"),
        (lambda: px.preview(noise(2**20 + 1, 1, 1, 1)), "show a slice"),
    ],
)
def test_misuse_is_named(headless, call, message):
    with pytest.raises(px.InvalidArgument, match=message):
        call()
    assert not list(headless.iterdir())


def test_without_a_display_the_picture_goes_to_a_file(device, headless, capfd):
    image = noise(7, 11, 3)
    first, second = px.show(on(device, image)), px.show(255 - image)
    assert sorted(headless.iterdir()) == sorted([first, second])
    same(png(first.read_bytes()), image)
    assert f"there is no display, so the picture is in {first}\n" in capfd.readouterr().err


def test_without_a_display_a_loop_keeps_one_file(headless, capfd):
    frames = noise(20, 7, 11, 3)
    with px.Window() as window:
        assert window.file is None
        assert all(window.update(frame) for frame in frames)
    assert list(headless.iterdir()) == [window.file]
    same(png(window.file.read_bytes()), frames[-1])
    assert capfd.readouterr().err.count("\n") == 1
    assert not window.is_open
    assert not window.update(frames[0])


def test_a_temporary_folder_that_is_missing_is_named(headless, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(headless / "absent"))
    with pytest.raises(px.IoError, match="no display, and no PNG file can be made in .*absent"):
        px.show(noise(2, 2))


def test_the_toolkit_is_not_loaded_without_a_window(headless):
    code = "px.preview(np.zeros((2, 2))); print('SDL' in open('/proc/self/maps').read())"
    assert python(code) == "False"


def test_tensors_and_images_show_themselves_in_a_notebook(device):
    image = noise(200, 300, 3)
    same(png(px.normalize(on(device, image), mean=MEAN, std=STD)._repr_png_()), image)
    tiny = image[:2, :4]
    same(png(px.wrap(tiny)._repr_png_()), tiny.repeat(64, 0).repeat(64, 1))
    assert png(px.wrap(noise(10, 2048))._repr_png_()).shape == (5, 1024, 3)
    planes = px.Image("rgb", [image[..., c] for c in range(3)]).to(device)
    same(png(planes._repr_png_()), image)
    assert px.Tensor.empty(5)._repr_png_() is None
    assert px.Tensor.empty((0, 4, 3))._repr_png_() is None


def test_show_draws_into_the_cell_of_a_notebook(headless, monkeypatch):
    shown = []
    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    display = types.SimpleNamespace(display=shown.append, Image=png)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    image = noise(200, 300, 3)
    assert px.show(image) is None
    same(shown[0], image)
    assert not list(headless.iterdir())
