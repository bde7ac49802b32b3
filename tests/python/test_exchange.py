"""Memory shared with other libraries, but for the order of work on streams."""

import array
import ctypes
import gc
import io
import sys
import weakref

import cv2
import numpy as np
import pytest
from PIL import Image
from support import CudaArray, OnlyDLPack, noise, on, same

import pixloom as px

VIEWS = {
    "packed": lambda x: x,
    "pitched": lambda x: x[1:, 2:-1],
    "planar": lambda x: x.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "backwards": lambda x: x[::-1, ::-2, ::-1],
}
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def unaligned():
    """Floats at odd addresses, 5 bytes apart."""
    records = np.zeros((6, 7), [("tag", "u1"), ("value", "f4")])
    records["value"] = noise(6, 7, dtype="float32")
    return records["value"]


@each_view
@pytest.mark.parametrize("hide", [lambda x: x, OnlyDLPack, memoryview])
def test_numpy_both_ways(view, hide):
    source = view(noise(6, 7, 3, dtype="uint16"))
    tensor = px.wrap(hide(source))
    assert (tensor.address, tensor.strides) == (source.ctypes.data, source.strides)
    for back in (tensor.numpy(), np.asarray(tensor), np.from_dlpack(tensor, copy=False)):
        assert (back.ctypes.data, back.strides) == (source.ctypes.data, source.strides)
        assert back.flags.writeable
        same(back, source)
    same(px.flip(hide(source), "vertical"), source[::-1])


def test_unaligned_and_repeating_strides(device):
    source = unaligned()
    tensor = px.wrap(source)
    assert tensor.strides == tensor.numpy().strides == (35, 5)
    same(px.flip(source, "both", device=device), source[::-1, ::-1])
    same(np.from_dlpack(tensor), source)
    with pytest.raises(BufferError, match="not aligned"):
        np.from_dlpack(tensor, copy=False)
    stripes = np.broadcast_to(noise(1, 5, 1), (4, 5, 3))
    same(px.flip(stripes, "horizontal", device=device), stripes[:, ::-1])


@pytest.mark.parametrize("hide", [lambda x: x, OnlyDLPack])
def test_read_only_memory_stays_so(hide):
    source = noise(4, 5)
    source.flags.writeable = False
    tensor = px.wrap(hide(source))
    assert tensor.read_only
    assert not tensor.numpy().flags.writeable
    assert not np.from_dlpack(tensor).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        px.flip(noise(4, 5), "both", out=hide(source))
    with pytest.raises(TypeError):
        io.BytesIO(bytes(20)).readinto(tensor)
    # The older capsule has no such flag.
    assert px.wrap(tensor.__dlpack__()).address != tensor.address
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__(copy=False)


def test_plain_buffers():
    assert px.wrap(b"abcdef").reshape(2, 3).numpy().tolist() == [[97, 98, 99], [100, 101, 102]]
    assert px.wrap(array.array("h", [1, -2])).numpy().tolist() == [1, -2]
    assert px.wrap((ctypes.c_float * 3 * 2)()).shape == (2, 3)
    growing = bytearray(6)
    tensor = px.wrap(growing)
    with pytest.raises(BufferError):
        growing.extend(bytes(1000))
    del tensor
    growing.extend(bytes(1000))

    image = noise(4, 6)
    file = io.BytesIO()
    file.write(px.wrap(image))
    assert file.getvalue() == image.tobytes()
    with pytest.raises(BufferError, match="not packed"):
        file.write(px.wrap(image)[:, ::2])


def test_array_protocol_copies_only_when_it_must(device):
    tensor = on(device, noise(3, 4))
    assert tensor.__array__(copy=True).ctypes.data != tensor.address
    assert tensor.__array__(np.float32).dtype == np.float32
    with pytest.raises(ValueError, match="copy is False"):
        tensor.__array__(np.float32, copy=False)
    if device == "cpu":
        assert tensor.__array__(copy=False).ctypes.data == tensor.address
    else:
        with pytest.raises(ValueError, match="copy is False"):
            np.asarray(tensor, copy=False)


@pytest.mark.sanitizer
@pytest.mark.parametrize("version", [None, (0, 8), (1, 0), (2, 5)])
def test_capsules(device, version):
    source = noise(5, 7, 3)
    tensor = on(device, source)
    assert tensor.__dlpack_device__() == ((1, 0) if device == "cpu" else (2, 0))
    capsule = tensor.__dlpack__(max_version=version)
    assert ("versioned" in repr(capsule)) == (version is not None and version[0] >= 1)
    back = px.wrap(capsule)
    assert (back.address, back.device) == (tensor.address, device)
    with pytest.raises(ValueError, match="used already"):
        px.wrap(capsule)
    copied = px.wrap(tensor.__dlpack__(max_version=version, copy=True))
    assert (copied.address != tensor.address, copied.device) == (True, device)
    same(copied, source)
    same(np.from_dlpack(tensor, device="cpu"), source)
    with pytest.raises(BufferError, match="cannot go to"):
        tensor.__dlpack__(dl_device=(7, 0))


def test_dl_device_moves_only_if_allowed(gpu):
    source = noise(5, 7, 3)
    uploaded = px.wrap(px.wrap(source).__dlpack__(dl_device=(2, 0)))
    assert uploaded.device == gpu
    same(uploaded, source)
    with pytest.raises(BufferError, match="another device"):
        uploaded.__dlpack__(dl_device=(1, 0), copy=False)


def test_a_producer_from_before_dlpack_1():
    source = noise(3, 4)

    class Old:
        def __dlpack__(self, stream=None):
            return source.__dlpack__()

        def __dlpack_device__(self):
            return 1, 0

    assert px.wrap(Old()).address == source.ctypes.data


@pytest.mark.parametrize(
    "share",
    [
        lambda x: px.wrap(x)[1:],
        lambda x: px.wrap(OnlyDLPack(x)),
        lambda x: px.wrap(x).numpy(),
        lambda x: px.wrap(x).__dlpack__(),
        lambda x: px.wrap(x).__dlpack__(max_version=(1, 0)),
        lambda x: np.from_dlpack(px.wrap(x)),
        lambda x: px.Image("gray", [x]),
        lambda x: px.flip(noise(3, 4), "both", out=x),
    ],
)
def test_the_owner_lives_exactly_as_long_as_its_last_user(share):
    source = noise(3, 4)
    alive = weakref.ref(source)
    user = share(source)
    del source
    gc.collect()
    assert alive() is not None
    del user
    assert alive() is None


@pytest.mark.parametrize("hide", [lambda x: x, OnlyDLPack])
def test_a_refused_array_is_let_go(hide):
    source = np.zeros((3, 4), bool)
    before = sys.getrefcount(source)
    with pytest.raises(ValueError, match="bool"):
        px.wrap(hide(source))
    assert sys.getrefcount(source) == before


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "float16", "bfloat16", "float32"])
def test_pytorch_both_ways(torch, device, dtype):
    whole = torch.arange(120, device=device).to(getattr(torch, dtype)).reshape(3, 5, 8)
    source = whole.permute(1, 2, 0)[1:, ::2]
    for tensor in (px.wrap(source), px.wrap(OnlyDLPack(source))):
        assert (tensor.address, tensor.dtype, tensor.device) == (source.data_ptr(), dtype, device)
        back = torch.from_dlpack(tensor)
        assert (back.data_ptr(), back.stride()) == (source.data_ptr(), source.stride())
        assert torch.equal(back, source)
    assert torch.equal(torch.from_dlpack(px.wrap(source)[::-1]), source.flip(0))


@pytest.mark.sanitizer
def test_pytorch_as_input_and_out(torch, device):
    image = noise(20, 30, 3)
    source = torch.from_numpy(image).to(device).permute(2, 0, 1).contiguous()
    out = torch.empty((3, 8, 9), dtype=torch.uint8, device=device)
    px.resize(px.wrap(source, "CHW"), width=9, height=8, out=out, device=out.device)
    same(out.cpu().permute(1, 2, 0), cv2.resize(image, (9, 8)))
    with pytest.raises(ValueError, match="detach"):
        px.wrap(torch.ones(2, 2, device=device, requires_grad=True))


@pytest.mark.sanitizer
@each_view
def test_cupy_both_ways(cupy, view):
    image = noise(6, 7, 3, dtype="float32")
    source = view(cupy.asarray(image))
    tensor = px.wrap(source)
    assert (tensor.address, tensor.strides) == (source.data.ptr, source.strides)
    back = cupy.from_dlpack(tensor)
    assert (back.data.ptr == source.data.ptr) == (min(source.strides) > 0)
    same(back.get(), view(image))
    result = px.flip(source, "vertical", device=cupy.cuda.Device(0))
    assert cupy.asarray(result).data.ptr == result.address
    same(cupy.asarray(result).get(), view(image)[::-1])


@pytest.mark.parametrize("dtype", ["uint8", "bfloat16"])
def test_jax_both_ways(device, jax, dtype):
    image = noise(16, 32, 3) // 2
    place = jax.devices("cpu" if device == "cpu" else "gpu")[0]
    source = jax.device_put(image, place).astype(dtype)
    tensor = px.wrap(source)
    assert (tensor.address, tensor.device) == (source.unsafe_buffer_pointer(), device)
    result = px.flip(source, "horizontal")
    back = jax.dlpack.from_dlpack(result)
    assert back.unsafe_buffer_pointer() == result.address
    same(np.asarray(back.astype("uint8")), image[:, ::-1])


@pytest.mark.sanitizer
def test_the_cuda_array_interface_both_ways(gpu, torch):
    image = noise(6, 7, 3, dtype="float16")
    tensor = on(gpu, image)
    assert tensor[1:, ::2].__cuda_array_interface__ == {
        "version": 3,
        "shape": (5, 4, 3),
        "strides": (42, 12, 2),
        "typestr": "<f2",
        "data": (tensor.address + 42, False),
        "stream": None,
    }
    assert tensor.__cuda_array_interface__["strides"] is None
    foreign = CudaArray(tensor.address + 5 * 42, (6, 7, 3), "<f2", tensor, strides=(-42, 6, 2))
    same(px.wrap(foreign), image[::-1])
    seen = torch.as_tensor(CudaArray(tensor.address, (6, 7, 3), "<f2"), device=gpu)
    same(seen.cpu(), image)
    assert px.wrap(CudaArray(0, (0, 4))).device == gpu


def test_host_memory_is_no_cuda_array():
    source = noise(3, 4)
    assert not hasattr(px.wrap(source), "__cuda_array_interface__")
    with pytest.raises(ValueError, match="no GPU here knows its address"):
        px.wrap(CudaArray(source.ctypes.data, (3, 4)))


@pytest.mark.sanitizer
@pytest.mark.parametrize(("memory", "label"), [("pinned", 3), ("managed", 13)])
def test_camera_frames_in_pinned_and_managed_memory(gpu, torch, memory, label):
    data = noise(480, 640, 2)
    frame = px.Tensor.empty(data.shape, device="cpu" if memory == "pinned" else gpu, memory=memory)
    px.copy(data, frame)
    labelled = px.wrap(frame.__dlpack__(dl_device=(label, 0), copy=False))
    assert (labelled.address, labelled.memory) == (frame.address, memory)
    for device in ("cpu", gpu):
        result = px.convert_color(labelled, "yuyv", "rgb", device=device)
        same(result, cv2.cvtColor(data, cv2.COLOR_YUV2RGB_YUYV))
    assert torch.from_dlpack(frame).data_ptr() == frame.address


@pytest.mark.parametrize(
    ("mode", "shown"),
    {
        "1": "L",
        "L": "L",
        "RGB": "RGB",
        "RGBA": "RGBA",
        "P": "RGB",
        "LA": "RGBA",
        "PA": "RGBA",
        "CMYK": "RGB",
        "YCbCr": "RGB",
        "HSV": "RGB",
        "RGBX": "RGB",
    }.items(),
)
def test_pil_images(mode, shown):
    picture = Image.fromarray(noise(5, 7, 4)).convert("RGBA" if shown == "RGBA" else "RGB")
    picture = picture.convert("P").convert("PA") if mode == "PA" else picture.convert(mode)
    tensor = px.wrap(picture)
    assert tensor.color == {"L": "gray"}.get(shown, shown.lower())
    assert tensor.read_only
    same(tensor, picture.convert(shown))
    same(px.presets.imagenet()(picture), px.presets.imagenet()(picture.convert("RGB")))


def test_pil_images_with_a_transparent_index_or_more_bits():
    file = io.BytesIO()
    Image.fromarray(noise(5, 7) % 4).convert("P").save(file, "png", transparency=2)
    same(px.wrap(Image.open(file)), Image.open(file).convert("RGBA"))
    deep = noise(5, 7, dtype="uint16")
    same(px.wrap(Image.fromarray(deep)), deep)
    same(px.wrap(Image.frombytes("I;16B", (7, 5), deep.astype(">u2").tobytes())), deep)
    for dtype in (np.int32, np.float32):
        same(px.wrap(Image.fromarray(deep.astype(dtype))), deep.astype(np.float32))
