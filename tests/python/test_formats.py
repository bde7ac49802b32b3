"""Every format that is read or written, against Pillow, OpenCV and NumPy."""

import ctypes
import io
import itertools
import mmap
import os
import random
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from support import SCALE, noise, on, same

import pixloom as px

MODES = {"rgb": "RGB", "bgr": "RGB", "gray": "L", "rgba": "RGBA"}

pytestmark = pytest.mark.filterwarnings("ignore:Palette images with Transparency")


@pytest.fixture(scope="module")
def samples(photos):
    files = [p for p in sorted(photos[0].parents[1].glob("*/*.*")) if p.parent.name != "LICENSES"]
    assert len(files) > 200
    return files


def saved(image, kind, **options):
    stream = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        stream, kind, **options
    )
    return stream.getvalue()


def npy(array, **options):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, **options)
    return stream.getvalue()


def opencv(data):
    pixels = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.shape[2] > 1 else pixels


def like_pillow(data, note=""):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    key = image.info.get("transparency") if data[:4] == b"\x89PNG" and data[24] == 16 else None
    if image.mode.startswith("I"):
        # Pillow clips 16-bit gray to 255, where it scales 16-bit colour.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    for color, mode in MODES.items():
        expected = np.atleast_3d(image.convert(mode)).copy()
        if mode == "RGBA" and key is not None:
            # It also compares a 16-bit transparent colour with 8-bit pixels.
            expected[..., 3] = np.where((opencv(data)[..., :3] == key).all(axis=2), 0, 255)
        actual = px.decode(data, color)
        assert (actual.color, actual.is_packed) == (color, True)
        same(actual, expected[..., ::-1] if color == "bgr" else expected, note=f"{note} {color}:")


def test_every_sample_file_equals_pillow(samples):
    for file in samples:
        like_pillow(file.read_bytes(), file)


def test_16_bit_files_keep_their_depth(samples):
    patterns = ("basn[026]?16.png", "16bit*.tif", "*-16b.tiff", "tiff_16bit_RGB.tiff")
    files = [file for file in samples if any(map(file.match, patterns))]
    assert len(files) == 7
    for file in files:
        same(px.load(file, None), opencv(file.read_bytes()), note=file)


def test_a_file_is_known_by_its_content_under_any_name(tmp_path):
    image = noise(5, 7, 3)
    for index, kind in enumerate(["png", "tiff", "bmp", "ppm", "webp"]):
        name = ["猫 ü.jpg", "🐈", "e\u0301.PNG", os.fsdecode(b"caf\xe9.npy"), "-a\nb"][index]
        (tmp_path / name).write_bytes(saved(image, kind, lossless=True))
        same(px.load(tmp_path / name), image)
        assert px.file_format(tmp_path / name) == kind.replace("ppm", "pnm")


def picture(mode, width=37, height=21):
    if mode == "I;16":
        return Image.fromarray(noise(height, width, dtype="uint16"))
    if mode in ("1", "P"):
        return Image.fromarray(noise(height, width, 3)).convert(mode)
    return Image.frombytes(mode, (width, height), noise(height, width, len(mode)).tobytes())


TIFF_COMPRESSIONS = ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"]
PILLOW_WRITES = [
    *[("BMP", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")],
    *[("PPM", mode, {}) for mode in ("1", "L", "I;16", "RGB")],
    *[("WEBP", mode, {"lossless": exact}) for mode in ("RGB", "RGBA") for exact in (False, True)],
    *[
        ("TIFF", mode, {"compression": compression, "strip_size": 300})
        for mode in ("1", "L", "LA", "P", "I;16", "RGB", "RGBA", "CMYK")
        for compression in TIFF_COMPRESSIONS
    ],
    *[("TIFF", "1", {"compression": compression}) for compression in ("group3", "group4")],
    *[("TIFF", mode, {"compression": "jpeg"}) for mode in ("L", "RGB")],
    ("TIFF", "RGB", {"big_tiff": True}),
]


@pytest.mark.parametrize("width", [1, 37, 64])
def test_what_pillow_writes_is_read_as_pillow_reads_it(width):
    for kind, mode, options in PILLOW_WRITES:
        like_pillow(saved(picture(mode, width), kind, **options), (kind, mode, options))


@pytest.mark.parametrize("kind", ["WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_unless_switched_off(kind, orientation):
    tags = Image.Exif()
    tags[0x112] = orientation
    image = noise(5, 7, 3)
    data = saved(image, kind, exif=tags, lossless=True)
    like_pillow(data)
    same(px.decode(data, upright=False), image)


def bmp(width, height, bits, pixels, compression=0, colors=0, extra=b"", size=40):
    """`extra` follows the first 40 bytes of the header: masks, the rest of it, and the palette."""
    if size == 12:
        header = struct.pack("<I4H", 12, width, height, 1, bits)
    else:
        header = struct.pack("<Iii2HI12xI4x", size, width, height, 1, bits, compression, colors)
    start = 14 + len(header) + len(extra)
    return b"BM" + struct.pack("<I4xI", start + len(pixels), start) + header + extra + pixels


def masks(*values):
    return struct.pack(f"<{len(values)}I", *values)


def raw(count, seed=0):
    return noise(count, seed=seed).tobytes()


RUNS_8 = bytes([3, 7, 0, 3, 1, 2, 3, 0, 0, 0, 6, 9, 0, 0, 0, 4, 5, 6, 7, 8, 2, 1, 0, 1])
RUNS_4 = bytes([2, 0x7A, 0, 4, 0x12, 0x34, 0, 0, 5, 0x9C, 1, 0x50, 0, 0, 6, 0xE1, 0, 1])
BMPS = {
    "os2": bmp(5, 3, 4, raw(12), extra=raw(48, 1), size=12),
    "555": bmp(5, 3, 16, raw(36)),
    "565 top-down": bmp(5, -3, 16, raw(36), 3, extra=masks(0xF800, 0x7E0, 0x1F)),
    "rgba": bmp(5, 3, 32, raw(60), 3, extra=masks(0xFF, 0xFF00, 0xFF0000, 0xFF000000), size=56),
    "xbgr": bmp(5, 3, 32, raw(60), 3, extra=masks(0xFF000000, 0xFF0000, 0xFF00)),
    "short palette": bmp(5, 3, 8, bytes(range(24)), colors=30, extra=raw(120)),
    "rle8": bmp(6, 3, 8, RUNS_8, 1, colors=10, extra=raw(40)),
    "rle4": bmp(6, 3, 4, RUNS_4, 2, extra=raw(64)),
}


@pytest.mark.parametrize("name", BMPS)
def test_older_kinds_of_bmp(name):
    like_pillow(BMPS[name])


def test_what_bmp_runs_jump_over_has_the_first_colour():
    palette = bytes([10, 10, 10, 0, 200, 200, 200, 0])
    data = bmp(3, 3, 8, bytes([1, 1, 0, 2, 1, 1, 1, 1, 0, 1]), 1, colors=2, extra=palette)
    same(px.decode(data, None).numpy()[..., 0], np.uint8([[10] * 3, [10, 10, 200], [200, 10, 10]]))


def pnm(kind, most):
    values = np.random.default_rng(most).integers(0, most + 1, (4, 5, 3 if kind % 3 == 0 else 1))
    header = f"P{kind} # a comment 7\r\n5\t4\n#another\n{most}\n".encode()
    if kind <= 3:
        return header + " \r\n".join(map(str, values.ravel())).encode()
    return header + values.astype(">u2" if most > 255 else "u1").tobytes()


@pytest.mark.parametrize("most", [1, 6, 100, 255, 256, 1023, 65535])
@pytest.mark.parametrize("kind", [2, 3, 5, 6])
def test_pnm_is_scaled_from_its_maximum(kind, most):
    like_pillow(pnm(kind, most))
    if most == 65535:
        same(px.decode(pnm(kind, most), None), opencv(pnm(kind + 3 * (kind <= 3), most)))


def test_pnm_as_people_write_it():
    like_pillow(b"P1\n# bits need no spaces\n3 2\n010\n1 1\n0")
    same(px.decode(b"P5\r\n2 1\r\n255\r\n\x07\x0a", None), np.uint8([[[7], [10]]]))
    same(px.decode(b"P5\r2 1\r255\r\x0a\x07", None), np.uint8([[[10], [7]]]))


def tiff(pixels, meaning, bits=None, body=None, **tags):
    """One deflated strip. `tags` are named t and their number."""
    height, width, count = pixels.shape
    body = zlib.compress(pixels.tobytes() if body is None else body)
    fields = {256: width, 257: height, 258: bits or 8 * pixels.itemsize, 259: 8, 262: meaning}
    fields |= {273: 8, 277: count, 279: len(body), 339: " uif".index(pixels.dtype.kind)}
    fields |= {int(name[1:]): value for name, value in tags.items()}
    body += bytes(len(body) % 2)
    entries = [struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(fields.items())]
    directory = struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory


def test_rarer_kinds_of_tiff():
    for bits, meaning in itertools.product((1, 2, 4, 8), (0, 1)):
        like_pillow(tiff(noise(3, 7, 1), meaning, bits, raw(3 * -(-7 * bits // 8))), bits)
    like_pillow(tiff(noise(9, 7, 4), 2, t338=1), "premultiplied")
    like_pillow(tiff(noise(9, 7, 4), 2), "a fourth sample without a meaning")
    like_pillow(tiff(noise(9, 7, 4, dtype="uint16"), 5), "16-bit CMYK")
    like_pillow(saved(picture("RGB").convert("YCbCr"), "TIFF", compression="tiff_lzw"))
    deep = noise(3, 7, 1, dtype="uint16")
    same(px.decode(tiff(deep, 0), None), 65535 - deep)
    twelve = tiff(deep[:1, :2], 1, 12, bytes([0xFF, 0xF8, 0x00]))
    same(px.decode(twelve, None).numpy().ravel(), np.uint16([65535, 2048 * 65535 // 4095]))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (noise(3, 7, 1, dtype="float32"), "its samples are float32"),
        (noise(3, 7, 1, dtype="int16"), "its samples are int16"),
        (noise(3, 7, 3), "it has 3 bands"),
        (noise(3, 7, 13, dtype="uint16"), "it has 13 bands"),
    ],
)
def test_tiff_measurements_are_kept_and_never_guessed_at(array, cause):
    same(px.decode(tiff(array, 1), None), array)
    with pytest.raises(px.IoError, match=f"{cause}.*empty color"):
        px.decode(tiff(array, 1))


@pytest.mark.parametrize("dtype", ["u1", "i1", "<u2", ">u2", ">i4", "i8", "f2", ">f4", "f8", "?"])
def test_npy_is_any_array_without_a_colour(dtype):
    for shape, order, version in itertools.product(
        [(), (0, 3), (5,), (3, 4), (2, 3, 4, 5)], "CF", [(1, 0), (2, 0), (3, 0)]
    ):
        array = np.array(noise(*shape), dtype, order=order)
        native = "u1" if dtype == "?" else array.dtype.newbyteorder("=")
        same(px.decode(npy(array, version=version), None), array.astype(native))


def test_npy_is_a_picture_with_a_colour():
    rgb = noise(5, 7, 3)
    wide = (rgb.astype(">u2") << 8 | 99).astype(">u2")
    for array in (rgb, rgb[None], rgb.transpose(2, 0, 1), np.asfortranarray(rgb), wide):
        same(px.decode(npy(array), "bgr"), rgb[..., ::-1])
    same(px.decode(npy(rgb[..., 0])), rgb[..., [0, 0, 0]])
    same(px.decode(npy(rgb[..., :2]), "rgba"), rgb[..., [0, 0, 0, 1]])
    mask = rgb[..., :1] > 99
    same(px.decode(npy(mask), "gray"), mask * np.uint8(255))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (noise(2, 5, 7, 3), r"shape is \(2, 5, 7, 3\), which is not one picture"),
        (noise(0, 7, 3), "not one picture"),
        (noise(5, 7, dtype="float32"), "samples are float32"),
        (np.zeros((5, 7), "c8"), 'type "c8"'),
        (np.array([{}, None]), 'type "O"'),
        (np.zeros(3, [("x", "u1")]), "records"),
    ],
)
def test_an_npy_that_is_no_picture_says_why(array, cause):
    with pytest.raises(px.IoError, match=cause):
        px.decode(npy(array))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_files_are_read_back_by_pillow(device, tmp_path, channels):
    image = noise(19, 23, channels)
    source = Image.fromarray(image.squeeze())
    for name in ("a.png", "a.webp", "a.tif", "a.TIFF"):
        px.save(tmp_path / name, on(device, image.transpose(2, 0, 1), "CHW"), lossless=True)
        same(Image.open(tmp_path / name).convert("RGBA"), source.convert("RGBA"), note=name)


@pytest.mark.parametrize("dtype", ["uint16", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize("channels", [1, 3])
def test_tiff_holds_any_dtype(dtype, channels):
    image = noise(300, 301, channels, dtype=dtype)
    data = px.encode(image, "tiff")
    same(opencv(data), image)
    same(px.decode(data, None), image)


def test_lossy_webp_follows_its_quality(photos):
    image = px.load(photos[0]).numpy()[:160, :200]
    for quality in (20, 90):
        ours, theirs = (
            px.encode(image, "webp", quality=quality),
            saved(image, "WEBP", quality=quality),
        )
        assert len(ours) == pytest.approx(len(theirs), rel=0.05)
        errors = [np.abs(opencv(data) - image.astype(int)).mean() for data in (ours, theirs)]
        assert errors[0] == pytest.approx(errors[1], rel=0.05)


@pytest.mark.parametrize(
    ("image", "kind", "options", "cause"),
    [
        (noise(2, 2, 3, dtype="uint16"), "webp", {}, "WebP holds uint8"),
        (noise(2, 2, 3, dtype="float32"), "png", {}, "PNG holds uint8 or uint16"),
        (noise(1, 16384, 3), "webp", {}, "at most 16383"),
        (noise(2, 2, 3), "jpg", {"lossless": True}, "JPEG is not lossless"),
        (noise(2, 2, 3), "bmp", {}, "use one of jpg, jpeg, png, webp, tif, tiff, npy"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(image, kind, options, cause):
    with pytest.raises(px.InvalidArgument, match=cause):
        px.encode(image, kind, **options)


def small_files():
    rgb = noise(6, 8, 3)
    tags = Image.Exif()
    tags[0x112] = 6
    return {
        **{f"bmp {name}": data for name, data in BMPS.items()},
        **{f"pnm {kind} {most}": pnm(kind, most) for kind in (2, 5, 6) for most in (9, 999)},
        "pbm": saved(picture("1", 13, 5), "PPM"),
        "npy": npy(rgb),
        "npy by columns": npy(np.asfortranarray(rgb[..., 0].astype(">u2"))),
        "webp": saved(rgb, "WEBP", exif=tags),
        "webp lossless": saved(rgb, "WEBP", lossless=True),
        "tiff": saved(rgb, "TIFF"),
        "tiff palette": saved(picture("P", 8, 6), "TIFF", bits=4),
        "tiff deflated": tiff(noise(6, 8, 4), 2, t338=1),
        "tiff bits": tiff(noise(3, 7, 1), 0, 4, raw(12)),
    }


def test_a_truncated_file_says_so_or_has_lost_no_pixel():
    for name, data in small_files().items():
        whole = px.decode(data)
        # Text that is cut within its last number is a valid file.
        for size in range(20, len(data) - (3 if name.startswith("pnm 2") else 0)):
            try:
                same(px.decode(data[:size]), whole, note=(name, size))
            except px.IoError as error:
                assert str(error) == "decode: the file is truncated", (name, size)


def test_the_pixel_limit_holds_in_every_format():
    for data in small_files().values():
        height, width, _ = px.decode(data).shape
        px.decode(data, max_pixels=width * height)
        with pytest.raises(px.IoError, match=f"max_pixels is {width * height - 1}"):
            px.decode(data, max_pixels=width * height - 1)


def test_huge_claims_are_refused_from_the_header():
    webp = bytearray(
        saved(noise(2, 2, 4), "WEBP", save_all=True, append_images=[picture("L", 2, 2)])
    )
    webp[24:30] = (59999).to_bytes(3, "little") * 2
    for data in (
        bmp(900_000, 900_000, 8, RUNS_8, 1, extra=raw(1024)),
        b"P6 900000 900000 255 ",
        npy(noise(2, 2)).replace(b"(2, 2), }          ", b"(900000, 900000), }"),
        tiff(noise(2, 2, 1), 1, t256=900_000, t257=900_000),
        tiff(noise(2, 2, 1), 1, t256=9000, t257=9000, t277=9000),
        tiff(noise(2, 2, 1), 1, t322=1 << 15, t323=1 << 15),
        webp,
    ):
        with pytest.raises(px.IoError, match="max_pixels is 268435456"):
            px.decode(data, None)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        # Headers are at the start, but TIFF's may be at the end.
        at = rng.randrange(min(len(data), rng.choice([70, len(data)])) or 1)
        match rng.randrange(5):
            case 0:
                data[at : at + 1] = rng.randbytes(1)
            case 1:
                data[at : at + 1] = bytes([rng.choice([0, 1, 2, 3, 4, 8, 12, 16, 32, 128, 255])])
            case 2:
                data[at : at + 4] = masks(rng.choice([0, 2**31 - 1, 2**31, 2**32 - 1, 65535]))
            case 3:
                data[at:at] = rng.choice([b"0", b"-1", b"9" * 19, b"#", b" ", b"1,", b"(", b"'"])
            case _:
                del data[at : at + rng.choice([1, 4, len(data)])]
    return data


def test_fuzzed_files_give_a_picture_or_an_io_error():
    # Each file ends at a page that cannot be read, so that reading past it is a crash.
    room = 4 * mmap.PAGESIZE
    memory = mmap.mmap(-1, room + mmap.PAGESIZE)
    guard = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(memory)) + room)
    assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    rng = random.Random(0)
    cases = max(100, round(1000 * SCALE))
    for name, original in small_files().items():
        refused = 0
        for _ in range(cases):
            data, color = mutated(original, rng), rng.choice(["rgb", "rgba", None])
            memory[room - len(data) : room] = data
            try:
                image = px.decode(
                    memoryview(memory)[room - len(data) : room], color, max_pixels=9999
                )
                assert image.is_packed and image.color == (color or image.color), data
            except px.IoError:
                refused += 1
        assert 0 < refused < cases, name
