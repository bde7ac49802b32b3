"""Tensor: queries, views, copies and pickles."""

import copy
import gc
import pickle
import weakref

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from support import noise, on, same

import pixloom as px

DTYPES = "uint8 int8 uint16 int16 uint32 int32 int64 float16 float32 float64".split()  # noqa: SIM905


def test_queries(device):
    tensor = px.Tensor.empty((5, 7, 3), np.float16, device=device, row_alignment=64).with_color(
        "bgr"
    )
    assert (tensor.shape, tensor.strides, tensor.rank) == ((5, 7, 3), (64, 6, 2), 3)
    assert (tensor.dtype, tensor.layout, tensor.color) == ("float16", "HWC", "bgr")
    assert (tensor.width, tensor.height, tensor.channels, len(tensor)) == (7, 5, 3, 5)
    assert (tensor.size, tensor.nbytes, tensor.is_packed) == (105, 210, False)
    assert tensor.memory == ("host" if device == "cpu" else "device")
    assert repr(tensor) == f"Tensor(5x7x3 HWC float16 bgr, {device})"
    assert (
        px.Tensor.empty((3, 4, 5), layout="chw", alignment=4096, device=device).address % 4096 == 0
    )


def test_other_libraries_names_for_types_and_devices(torch):
    for dtype in ("float16", np.float16, np.dtype("float16"), torch.float16):
        assert px.Tensor.empty(3, dtype, device=torch.device("cpu")).dtype == "float16"
    assert px.Tensor.empty(np.array([2, 3]), torch.bfloat16).shape == (2, 3)


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", DTYPES)
def test_to_the_device_and_back(device, dtype):
    array = noise(5, 7, 3, dtype=dtype)
    tensor = on(device, array[::-1])
    assert (tensor.dtype, tensor.device) == (dtype, device)
    assert tensor.to(device).address == tensor.address
    same(tensor.numpy(), array[::-1])


@given(key=arrays.basic_indices((4, 5, 6, 3), allow_newaxis=True, max_dims=6))
def test_indexing_equals_numpy(device, key):
    array = noise(4, 5, 6, 3, dtype="int16")
    tensor = on(device, array)
    view = tensor[key]
    same(view.numpy(), array[key])
    if view.size > 1:
        assert view.address - tensor.address == array[key].ctypes.data - array.ctypes.data


def test_indexing_keeps_the_names_of_dimensions():
    tensor = px.wrap(noise(3, 4, 5), "CHW", color="bgr")
    assert (tensor[None].layout, tensor[None].color) == ("NCHW", "bgr")
    assert (tensor[0].layout, tensor[0].color) == ("HW", None)
    assert tensor[0][..., None].layout == "HWC"
    assert tensor[::-1].color is None
    assert [plane.shape for plane in tensor] == [(4, 5)] * 3


@pytest.mark.parametrize("key", [3, -4, (0, 0, 0), [0, 1], "a", 1.0, True, (..., ...), 2**70])
def test_a_bad_index_is_an_index_error(key):
    with pytest.raises(IndexError):
        px.wrap(noise(3, 4))[key]


def test_a_tensor_of_rank_0_is_a_number(device):
    # As text, the byte 50 would be "2".
    zero, fifty = on(device, np.uint8([0, 50]))
    assert (int(fifty), float(fifty), bool(fifty), bool(zero)) == (50, 50.0, True, False)
    many = on(device, np.arange(99, dtype=np.float32) + 0.5)
    assert many[:fifty].shape == (50,) and many and not many[:zero]
    assert (int(many[2]), float(many[2])) == (2, 2.5)
    with pytest.raises(TypeError, match=r"is 2\.5 but must be an integer"):
        range(many[2])
    with pytest.raises(TypeError, match="only a tensor of rank 0"):
        int(many)
    assert np.arange(60)[px.wrap(np.int64([3, 1]))].tolist() == [3, 1]


def test_permute_and_reshape_are_views(device):
    array = noise(4, 6, 3)
    tensor = on(device, array)
    for view in (tensor.permute("CHW"), tensor.permute(2, 0, 1), tensor.permute([-1, 0, 1])):
        assert (view.address, view.layout) == (tensor.address, "CHW")
        same(view, array.transpose(2, 0, 1))
    same(tensor.reshape(2, -1), array.reshape(2, -1))
    assert tensor.reshape((1, 4, 6, 3), layout="NHWC").address == tensor.address
    with pytest.raises(ValueError, match="packed"):
        tensor.permute("CHW").reshape(-1)
    same(tensor.permute("CHW").packed().reshape(-1), array.transpose(2, 0, 1).ravel())
    assert tensor.packed().address == tensor.address != tensor.clone().address


def test_a_sample_of_a_batch_keeps_its_parent_alive(device):
    batch = np.zeros((300, 160, 160, 3), np.uint8)
    batch[123] = expected = noise(160, 160, 3)
    alive = weakref.ref(batch)
    whole = on(device, batch)
    sample = whole[123]
    assert sample.address == whole.address + 123 * expected.nbytes
    del batch, whole
    gc.collect()
    assert (alive() is not None) == (device == "cpu")
    same(sample, expected)
    del sample
    assert alive() is None


@pytest.mark.sanitizer
def test_a_pitched_image_is_used_in_place(device):
    surface = noise(1080, 2048)
    whole = on(device, surface.copy())
    image = whole[:, :1920]
    assert (image.address, image.strides) == (whole.address, (2048, 1))
    same(px.resize(image, width=224, height=224), cv2.resize(surface[:, :1920], (224, 224)))
    px.flip(surface[:, :1920], "horizontal", out=image)
    same(whole, np.hstack([surface[:, 1919::-1], surface[:, 1920:]]))


@pytest.mark.sanitizer
def test_copy_between_any_strides(device):
    source = noise(6, 5, 3, dtype="float32")
    middle = px.Tensor.empty((3, 5, 6), "float32", device=device)
    px.copy(source[::-1], middle.permute(2, 1, 0))
    target = np.zeros((6, 10, 3), np.float32)
    px.copy(middle.permute(2, 1, 0), target[::-1, ::2])
    same(target[:, ::2], source)
    assert not target[:, 1::2].any()


@pytest.mark.parametrize("twin_of", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_tensors_and_images_pickle(device, twin_of):
    array = noise(3, 4, 5, dtype="uint16")
    view = px.wrap(array, "CHW", color="bgr").to(device)[:, ::-1]
    twin = twin_of(view)
    assert repr(twin) == repr(view)
    assert twin.address != view.address
    assert not twin.read_only
    same(twin, array[:, ::-1])
    assert twin_of(view[:0]).shape == (0, 4, 5)
    brain = px.cast(view, "bfloat16")
    same(px.cast(twin_of(brain), "float32"), px.cast(brain, "float32"))

    image = px.Image("nv12", [noise(4, 6), noise(2, 6)], "bt709", "full").to(device)
    assert repr(twin_of(image)) == repr(image)
    same(px.convert_color(twin_of(image), target="rgb"), px.convert_color(image, target="rgb"))


def test_pickles_name_only_public_classes():
    image, steps = noise(4, 6), px.Pipeline().flip("both")
    things = [steps, steps(image), px.Image("gray", [image]), steps.geometry(width=6, height=4)]
    things += [px.mean_std(image), px.Loader([]), px.Failure(0, "", ""), px.IoError("")]
    text = pickle.dumps(things, protocol=2)
    assert b"pixloom\nTensor" in text
    assert b"pixloom._" not in text


def test_an_npy_file_is_written_batch_by_batch(device, tmp_path):
    path, rows = tmp_path / "rows.npy", noise(5, 4, 3, dtype="int16")
    with px.NpyWriter(path) as writer:
        writer.append(on(device, rows)[:2])
        with pytest.raises(px.InvalidArgument, match="cannot append"):
            writer.append(rows[:, 1:])
        writer.append(rows[2:])
        assert not path.exists()
    same(np.load(path), rows)
    with pytest.raises(KeyError), px.NpyWriter(path) as writer:
        writer.append(rows[:1])
        raise KeyError
    assert list(tmp_path.iterdir()) == [path]
    same(np.load(path), rows)
    with px.NpyWriter(path) as writer:
        writer.append(rows[::-1])
        writer.finish()
        same(np.load(path), rows[::-1])
    with pytest.raises(px.InvalidArgument, match="has finished"):
        writer.append(rows)


def test_the_current_gpu_is_at_first_the_first():
    if px.cuda_device_count() > 0:
        assert px.current_cuda_device() == "cuda:0"
    else:
        with pytest.raises(px.DeviceError):
            px.current_cuda_device()


def test_an_empty_image_has_its_formats_planes(device):
    image = px.Image.empty("i420", width=7, height=5, device=device, row_alignment=16)
    assert [(p.shape, p.strides[0]) for p in image.planes] == [((5, 7), 16), *[((3, 4), 16)] * 2]
    assert (image.width, image.height, image.dtype, image.device) == (7, 5, "uint8", device)


def test_files(device, tmp_path):
    image = noise(9, 11, 3)
    path = tmp_path / "caf\udce9.png"  # not UTF-8
    px.save(path, px.wrap(image, color="bgr").to(device))
    assert px.file_format(path) == "png"
    same(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR), image)
    same(px.load(path), image[..., ::-1])
    same(px.load(str(path), color="bgr"), image)
    deep = noise(4, 5, 1, dtype="uint16")
    same(px.decode(px.encode(on(device, deep), "png"), color=None), deep)
    assert len(px.encode(image, "jpg", quality=5)) < len(px.encode(image, "jpg"))
    with pytest.raises(OSError, match="caf"):
        px.load(path, max_pixels=98)
