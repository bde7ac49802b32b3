"""The tone operators, against torchvision and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import THRESHOLD_METHODS, THRESHOLD_MODES, torchvision
from support import check, images, noise, on, same, seeds, threads

import pixloom as px

BYTES = np.arange(256, dtype=np.uint8).reshape(2, 128, 1)
# Each with arguments to try.
OPERATORS = {
    "adjust_brightness": [(0,), (0.37,), (1.9,)],
    "adjust_contrast": [(0,), (0.37,), (1.9,)],
    "adjust_gamma": [(0,), (0.45,), (1,), (2.2,)],
    "auto_contrast": [()],
    "invert": [()],
    "posterize": [(0,), (3,), (7,), (8,)],
    "solarize": [(0,), (0.5,), (1,)],
}


def dull(*shape, dtype="uint8", seed=0):
    """Noise that leaves room to stretch."""
    image = noise(*shape, dtype=dtype, seed=seed)
    return image / 2 + 0.1 if image.dtype.kind == "f" else image // 3 + 9


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "float32", "float16"])
@pytest.mark.parametrize("name", OPERATORS)
def test_operators_equal_torchvision(device, name, dtype):
    for channels in [1, 3]:
        image = (dull if name == "auto_contrast" else noise)(11, 45, channels, dtype=dtype)
        within = 0
        if name == "adjust_gamma":
            image = np.maximum(image, 0)
            within = {"int16": 1, "float32": 1.2e-7}.get(dtype, 0)
        if name == "adjust_contrast" and dtype == "float32":
            within = 3e-7
        tensor = on(device, image)
        for arguments in OPERATORS[name]:
            if dtype == "float16":  # we round once, where torchvision rounds each step
                expected = torchvision(name, image.astype(np.float32), *arguments).astype(dtype)
                within = 5e-4 if name in ("adjust_gamma", "adjust_contrast") else 0
            else:
                expected = torchvision(name, image, *arguments)
            ours = getattr(px, name)(image, *arguments)
            same(ours, expected, within, f"{arguments}")
            check(device, lambda: getattr(px, name)(tensor, *arguments), ours)  # noqa: B023


@pytest.mark.parametrize("name", OPERATORS)
def test_bfloat16_is_float32_rounded_once(device, name):
    image = px.cast(on(device, dull(9, 45, 3, dtype="float32")), "bfloat16")
    step = getattr(px.Pipeline(), name)(*OPERATORS[name][-1])
    expected = px.cast(px.cast(step(px.cast(image, "float32")), "bfloat16"), "float32")
    check(device, lambda: step.cast("float32")(image), expected)


def test_uint16_has_its_own_white(device):
    image = noise(9, 70, 3, dtype="uint16")
    tensor = on(device, image)
    check(device, lambda: px.invert(tensor), ~image)
    check(device, lambda: px.posterize(tensor, 11), image & 0xFFE0)
    check(device, lambda: px.solarize(tensor, 40000), np.where(image >= 40000, ~image, image))
    check(
        device,
        lambda: px.adjust_brightness(tensor, 2),
        np.minimum(image, 32767) * 2 + (image > 32767),
    )
    expected = np.rint(65535 * (image / 65535) ** 0.7).astype(np.uint16)
    check(device, lambda: px.adjust_gamma(tensor, 0.7, like="opencv"), expected, 1)
    stretched = np.asarray(px.auto_contrast(on(device, image // 4 + 100)))
    assert (stretched.min((0, 1)) == 0).all()
    assert (stretched.max((0, 1)) >= 65534).all()


def test_gamma_of_bytes_over_many_exponents(device):
    gammas = np.round(np.random.default_rng(0).uniform(0.1, 5, 200), 2)
    gammas[:4] = 0.5, 1, 2, 3
    batch = on(device, np.stack([BYTES] * len(gammas)))
    for gain in [1, 1.3]:
        expected = np.stack([torchvision("adjust_gamma", BYTES, g, gain) for g in gammas])
        same(px.adjust_gamma(batch, gammas, gain=gain), expected)
    exact = 255 * (BYTES / 255) ** gammas[:, None, None, None]
    rounded = np.asarray(px.adjust_gamma(batch, gammas, like="opencv"))
    assert np.abs(rounded - exact).max() < 0.5001


def test_gamma_of_floats_at_the_ends(device):
    image = np.array([[0, -1, 1e-42, 1e-20, 1, 4, np.inf]], np.float32)
    tensor = on(device, image)
    root = np.sqrt(np.maximum(image, 0))
    check(device, lambda: px.adjust_gamma(tensor, 0.5), root)
    check(device, lambda: px.adjust_gamma(tensor, 0.5, like="opencv"), np.minimum(root, 1))
    check(device, lambda: px.adjust_gamma(tensor[:, :-1], 0), np.ones_like(image[:, :-1]))
    assert np.isnan(px.adjust_gamma(on(device, image * np.nan), 2)).all()


@given(images(channels=(1, 3)), st.sampled_from(sorted(OPERATORS)))
def test_any_size_and_memory_equals_torchvision(device, image, name):
    arguments = (100,) if name == "solarize" else OPERATORS[name][-1]
    expected = torchvision(name, image, *arguments)
    check(device, lambda: getattr(px, name)(image, *arguments, device=device), expected)


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", ["adjust_contrast", "auto_contrast"])
def test_each_image_is_measured_alone(device, name):
    sizes = [(1, 1, 3), (300, 257, 3), (5, 9, 1), (70, 150, 3)]
    pictures = [dull(*size, seed=i) // (i + 1) for i, size in enumerate(sizes)]
    factors = [0.2, 0.6, 1.4, 2.0]
    each = [(f,) if name == "adjust_contrast" else () for f in factors]
    given_ = (on(device, np.array(factors)),) if each[0] else ()
    planar = [on(device, p.transpose(2, 0, 1).copy(), "CHW") for p in pictures]
    results = getattr(px, name)([on(device, p) for p in pictures], *given_)
    for i, result in enumerate(getattr(px, name)(planar, *given_)):
        expected = torchvision(name, pictures[i], *each[i])
        same(results[i], expected)
        same(result, expected.transpose(2, 0, 1))


def test_contrast_honours_the_colour_tag(device):
    image = noise(30, 41, 3) // np.array([1, 2, 8], np.uint8)
    steps = px.Pipeline().convert_color("rgb", "bgr").adjust_contrast(0.4)
    expected = torchvision("adjust_contrast", image, 0.4)[..., ::-1]
    check(device, lambda: steps(on(device, image)), expected)


def test_measurements_skip_nan_and_do_not_depend_on_threads(device):
    image = dull(400, 333, 3, dtype="float32")
    with threads(1):
        expected = px.adjust_contrast(image, 0.3)
    same(px.adjust_contrast(on(device, image), 0.3), expected)
    same(expected, torchvision("adjust_contrast", image, 0.3), 3e-7)
    image = np.array([[0.25, np.nan, 0.75, 0.5]], np.float32)
    np.testing.assert_array_equal(px.auto_contrast(on(device, image)), [[0, np.nan, 1, 0.5]])


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", ["adjust_brightness", "adjust_gamma", "posterize", "solarize"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_arguments_for_each_image_and_channel(device, name, dtype):
    batch = noise(2, 9, 37, 3, dtype=dtype)
    numbers = np.array([[1, 2, 3], [4, 0, 2]], np.int16)
    function = getattr(px, name)
    expected = np.empty_like(batch)
    for (n, c), number in np.ndenumerate(numbers):
        expected[n, ..., c] = function(batch[n, ..., c], int(number))
    tensor = on(device, batch)
    check(device, lambda: function(tensor, numbers), expected)
    check(device, lambda: function(tensor, on(device, numbers.T.copy()).permute((1, 0))), expected)
    same(np.asarray(function(tensor, numbers[1:]))[1], expected[1])


@pytest.mark.sanitizer
def test_wild_arguments_on_the_device_do_no_harm(gpu):
    wild = on(gpu, np.array([np.nan, -np.inf, np.inf, -3, 1e30, 1], np.float32))
    batch = noise(6, 9, 37, 3)
    for name in sorted(set(OPERATORS) - {"invert", "auto_contrast"} | {"threshold"}):
        function = getattr(px, name)
        same(np.asarray(function(on(gpu, batch), wild))[-1], function(batch[-1], 1))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int32", "float64"])
@pytest.mark.parametrize("columns", [1, 3])
def test_lookup_equals_opencv(device, dtype, columns):
    batch = noise(2, 5, 151, 3)
    tables = noise(2, 256, columns, dtype=dtype, seed=1)
    tensor = on(device, batch)
    for table, shared in [(tables, False), (tables[0], True), (tables[0].squeeze(), True)]:
        expected = np.stack([cv2.LUT(batch[n], tables[n * (not shared)][None]) for n in range(2)])
        check(device, lambda: px.lookup(tensor, table, dtype=dtype), expected)  # noqa: B023
        same(px.lookup(tensor, on(device, table), dtype=dtype), expected)


@given(images(width=st.integers(1, 200)), seeds)
def test_lookup_at_any_size_and_memory(device, image, seed):
    table = noise(256, seed=seed)
    check(device, lambda: px.lookup(image, table, device=device), table[image])


def test_tables_that_are_masks_of_bits_and_those_that_nearly_are(device):
    rng = np.random.default_rng(0)
    x = np.arange(256)
    last, keep, flip, upper_keep, upper_flip = rng.integers(0, 256, (5, 200, 1))
    tables = np.where(x > last, x & upper_keep ^ upper_flip, x & keep ^ flip).astype(np.uint8)
    tables[np.arange(100), rng.integers(0, 256, 100)] ^= 4
    batch = on(device, np.stack([BYTES] * 200))
    check(device, lambda: px.lookup(batch, tables[..., None]), tables.reshape(batch.shape))


def test_lookup_as_a_palette_and_on_uint16(device):
    gray, palette = noise(9, 70), noise(256, 3, seed=1)
    check(device, lambda: px.lookup(on(device, gray), palette), palette[gray])
    deep, table = noise(9, 70, 2, dtype="uint16"), noise(65536, seed=1)
    check(device, lambda: px.lookup(on(device, deep), table, dtype="uint8"), table[deep])


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32", "float64"])
@pytest.mark.parametrize("mode", THRESHOLD_MODES)
def test_threshold_equals_opencv(device, mode, dtype):
    image = noise(5, 67, 3, dtype=dtype)
    own = float(image[0, 0, 0])
    pairs = [(own, 200.5), (own - 0.25, 1e6), (-32768, 0.7), (1e6, -3), (-0.5, 9), (255, 9)]
    levels, values = (on(device, np.array(side)) for side in zip(*pairs, strict=True))
    expected = np.stack([cv2.threshold(image, *pair, THRESHOLD_MODES[mode])[1] for pair in pairs])
    batch = on(device, np.stack([image] * len(pairs)))
    check(device, lambda: px.threshold(batch, levels, value=values, mode=mode), expected)
    check(device, lambda: px.threshold(batch[0], own, value=200.5, mode=mode), expected[0])


def histogram_cases():
    rng = np.random.default_rng(0)
    cases = [np.full((3, 5), level) for level in (0, 1, 77, 254, 255)]
    # Few levels, evenly filled, make ties.
    for _ in range(150):
        levels = rng.integers(0, 256) + rng.integers(1, 40) * np.arange(rng.integers(2, 6))
        cases.append(np.tile(levels % 256, (rng.integers(1, 4), rng.integers(1, 9))))
    for _ in range(60):
        shape = rng.integers(1, 90, 2)
        cases.append(255 * rng.beta(*rng.uniform(0.2, 6, 2), shape))
    return [case.astype(np.uint8) for case in [*cases, rng.normal(90, 20, (500, 1111))]]


@pytest.mark.sanitizer
@pytest.mark.parametrize("method", THRESHOLD_METHODS)
def test_chosen_levels_equal_opencv(device, method, without_ipp):
    cases = histogram_cases()
    chosen = on(device, np.zeros(len(cases)))
    results = px.threshold(cases, chosen, method=method, chosen=chosen, device=device)
    expected = [cv2.threshold(case, 0, 255, THRESHOLD_METHODS[method]) for case in cases]
    same(chosen, np.array([level for level, _ in expected]))
    for result, (_, picture) in zip(results, expected, strict=True):
        same(result, picture)


@pytest.mark.sanitizer
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("memory", ["packed", "pitched", "planar"])
def test_each_channel_has_its_own_level(device, channels, memory, without_ipp):
    batch = noise(2, 61, 1203, channels) // np.arange(1, channels + 1, dtype=np.uint8)
    tensor = on(device, batch)
    if memory == "pitched":
        batch, tensor = batch[:, :, 1:-3], tensor[:, :, 1:-3]
    if memory == "planar":
        tensor = px.to_layout(tensor, "CHW")
    chosen = on(device, np.zeros((2, channels), np.int32))
    result = px.threshold(tensor, method="otsu", mode="truncate", chosen=chosen)
    result = np.asarray(px.to_layout(result, "HWC"))
    for (n, c), level in np.ndenumerate(np.asarray(chosen)):
        expected = cv2.threshold(batch[n, ..., c].copy(), 0, 0, cv2.THRESH_TRUNC | cv2.THRESH_OTSU)
        assert level == expected[0]
        same(result[n, ..., c], expected[1])


STEPS = [
    ("adjust_brightness", {"factor": [0.5, 1.5]}),
    ("adjust_contrast", {"factor": 1.3}),
    ("adjust_gamma", {"gamma": 0.6}),
    ("auto_contrast", {}),
    ("brightness_contrast", {"contrast": [[1.2], [0.7]]}),
    ("invert", {}),
    ("posterize", {"bits": 3}),
    ("solarize", {"threshold": 99}),
    ("lookup", {"table": noise(2, 256, 1)}),
    ("threshold", {"level": 80, "mode": "to_zero"}),
    ("threshold", {"method": "otsu", "mode": "truncate"}),
    ("gaussian_noise", {"sigma": 9, "seed": 3}),
    ("erase", {"x": 1, "y": [0, 2], "width": 4, "height": 3, "random": True}),
    ("standardize", {"mean": 5, "scale": 1.1}),
    ("resize", {"width": 37, "height": 12}),
    ("pad", {"left": 2, "bottom": 1, "right": 1, "fill": 40}),
    ("pad", {"top": 2, "border": "reflect"}),
    ("flip", {"direction": "both"}),
    ("center_crop", {"width": 11, "height": 7}),
    ("convert_color", {"target": "gray"}),
    ("convert_color", {"target": "bgr"}),
    ("to_layout", {"layout": "CHW"}),
]


@pytest.mark.parametrize("seed", range(4))
def test_fused_equals_unfused(device, seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        expected = batch = noise(2, 14, 35, 3, seed=seed)
        chain = [STEPS[i] for i in rng.integers(0, len(STEPS), rng.integers(2, 10))]
        if rng.integers(2):
            chain.append(("normalize", {"dtype": str(rng.choice(["float16", "float32"]))}))
        steps = px.Pipeline()
        for name, how in chain:
            steps = getattr(steps, name)(**how)
            expected = getattr(px, name)(expected, **how)
        steps = px.Pipeline.from_json(steps.to_json())
        check(device, lambda: steps(on(device, batch)), expected)  # noqa: B023


def test_tone_steps_join_the_pass_of_a_resize():
    steps = px.Pipeline().adjust_gamma([1, 2]).resize(width=9, height=9).solarize(9).invert()
    steps = steps.gaussian_noise(sigma=1).lookup(noise(256)).normalize().to_layout("CHW")
    assert steps.explain(noise(2, 20, 30, 3)).startswith("1 pass ")


@pytest.mark.parametrize(
    ("name", "how", "message"),
    [
        ("adjust_brightness", {"factor": -1}, "factor = -1 is less than 0"),
        ("adjust_gamma", {"gamma": [1, 2, 3]}, "gamma is for 3 images, but the call has 1"),
        ("adjust_gamma", {"gamma": [[1, 2]]}, "is for 2 channels, but image 0 has 4"),
        ("adjust_gamma", {"gamma": 1, "like": "pillow"}, "must be torchvision, opencv or opencv5"),
        ("adjust_contrast", {"factor": 1}, "has 4 channels but must have 1 or 3"),
        ("posterize", {"bits": 17}, "bits = 17 is not between 0 and 16"),
        ("lookup", {"table": np.zeros((2, 256))}, r"must be \(256\), \(256, C\) or \(N, 256, C\)"),
        ("lookup", {"table": np.zeros((256, 3))}, "is for 3 channels, but image 0 has 4"),
        ("threshold", {}, "level is required"),
        ("threshold", {"level": 1, "mode": "zero"}, "binary, binary_inverse, truncate"),
        ("threshold", {"level": 1, "chosen": np.zeros(1)}, "chosen only goes with"),
        ("threshold", {"method": "otsu", "chosen": np.zeros(1)}, r"must be \(N, 4\)"),
        ("threshold", {"method": "otsu", "chosen": np.zeros((2, 4))}, "chosen is for 2 images"),
    ],
)
def test_bad_arguments_are_explained(name, how, message):
    with pytest.raises(px.InvalidArgument, match=f"{name}: .*{message}"):
        getattr(px, name)(noise(4, 5, 4), **how)


def test_bad_types_are_explained():
    with pytest.raises(px.InvalidArgument, match="is float32 but must be uint8 for otsu"):
        px.threshold(noise(4, 5, dtype="float32"), method="otsu")
    with pytest.raises(px.InvalidArgument, match="is int32 but must be one of uint8, int8"):
        px.invert(noise(4, 5, dtype="int32"))
