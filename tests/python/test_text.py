"""Text and fonts, against Pillow."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from support import check, noise, on, python, same

import pixloom as px


def coverage(drawing):
    return px.draw(np.zeros((100, 150), np.uint8), drawing).numpy()


@pytest.mark.parametrize("size", [9, 16, 41])
def test_text_is_pillows(device, font, size):
    # No pair of these letters is kerned, which Pillow's plain layout all but leaves out.
    text = "jug 0.93 Süße Ωμέ жи € \U0001f600 \u4e2d"
    theirs = ImageFont.truetype(font, size, layout_engine=ImageFont.Layout.BASIC)
    ascent, descent = theirs.getmetrics()
    block = px.text_size(text, size=size, font=font, padding=3)
    assert block == (theirs.getlength(text) + 6, ascent + descent + 6, ascent + 3)

    image = noise(70, 640, 3)
    expected = Image.fromarray(image)
    pen = ImageDraw.Draw(expected)
    pen.rectangle((5, -4, 4 + block.width, block.height - 5), fill=(9, 8, 70))
    pen.text((8, -1), text, fill=(250, 200, 10), font=theirs)
    style = {"color": (250, 200, 10), "background": (9, 8, 70), "padding": 3}
    drawing = px.Drawing().text(text, (5, -4), size=size, font=font, **style)
    check(device, lambda: px.draw(on(device, image), drawing), np.asarray(expected))


def test_letters_that_overlap_or_were_set_before_are_pillows(font):
    # Accents lie over their letters. The many pairs and sizes displace each other in the cache.
    text = "o\u0338u\u0336 " + " ".join(a + b for a in "0123456789" for b in "0123456789")
    for size in [*range(8, 30), 8, 16]:
        theirs = ImageFont.truetype(font, size, layout_engine=ImageFont.Layout.BASIC)
        expected = Image.new("L", (6000, 40))
        ImageDraw.Draw(expected).text((4, 0), text, fill=255, font=theirs)
        drawing = px.Drawing().text(text, (4, 0), size=size, font=font)
        same(px.draw(np.zeros((40, 6000), np.uint8), drawing), np.asarray(expected))


def test_lines_kerning_and_odd_characters(font):
    def width(text):
        return px.text_size(text, font=font, size=40).width

    assert width("AV") < width("A") + width("V")
    assert width("a\0b") > width("ab")
    assert width("{0} %s \\n") == width(b"{0} %s \\n") > width("{0} %s ")
    line = px.text_size("", font=font).height
    assert px.text_size("a\r\nlong\n", font=font)[:2] == (
        px.text_size("long", font=font).width,
        3 * line,
    )
    both = px.Drawing().text("one\ntwo", (3, 4), font=font)
    each = px.Drawing().text("one", (3, 4), font=font).text("two", (3, 4 + line), font=font)
    same(coverage(both), coverage(each))


@pytest.mark.parametrize(
    "text",
    [
        b"caf\xe9",
        b"\x80",
        b"\xc0\xaf",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80\x80",
        b"\xe2\x82",
        b"\xff",
        "\ud800",
    ],
)
def test_text_must_be_utf8(font, text):
    drawing = px.Drawing()
    with pytest.raises(px.InvalidArgument, match="UTF-8"):
        drawing.text(text, (0, 0), font=font)
    assert len(drawing) == 0


def test_fonts_are_found_by_name_and_missing_ones_are_named(font, tmp_path):
    (tmp_path / "fonts/deep").mkdir(parents=True)
    (tmp_path / "bad.ttf").write_bytes(Path(font).read_bytes()[:100])
    for bad, message in [
        ("none.ttf", "No such file"),
        ("bad.ttf", "not a TrueType"),
        ("fonts", "directory"),
    ]:
        with pytest.raises(px.IoError, match=message):
            px.text_size("x", font=tmp_path / bad)
    code = f"""
        import shutil
        try:
            px.text_size("x")
        except px.IoError as error:
            print(error)
        for name in ("FreeSans.ttf", "Own.OTF"):
            shutil.copy({font!r}, {str(tmp_path)!r} + "/fonts/deep/" + name)
        print(len({{px.text_size("x", font=font) for font in (None, "own", {font!r})}}))
    """
    folders = dict.fromkeys(
        ["HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS", "CONDA_PREFIX"], str(tmp_path)
    )
    refusal, found = python(code, **folders).splitlines()
    assert "no font called any of DejaVuSans" in refusal and f"{tmp_path}/fonts" in refusal
    assert found == "1"


def test_threads_share_fonts_whose_caches_overflow(font, tmp_path):
    fonts = [tmp_path / f"{i}.ttf" for i in range(10)]
    for link in fonts:
        link.symlink_to(font)

    def label(index):
        name = fonts[index % 10] if index % 3 == 0 else font
        return coverage(px.Drawing().text("@Wg%&M#", (0, -100), size=400 + index % 20, font=name))

    expected = [label(i) for i in range(20)]
    assert expected[0].any()
    with ThreadPoolExecutor(4) as pool:
        for index, result in enumerate(pool.map(label, range(60))):
            same(result, expected[index % 20])


def test_a_text_of_too_many_pixels_is_refused(font):
    with pytest.raises(px.InvalidArgument, match="exceeds the limit"):
        px.Drawing().text("W" * 1000, (0, 0), size=1024, font=font)
