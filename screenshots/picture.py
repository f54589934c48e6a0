"""Draw a terminal's cells as a PNG, exactly one glyph to a cell.

It needs Debian's fonts-dejavu-core and fonts-wqy-microhei, or those fonts wherever Pillow looks for them.
"""

from functools import cache

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont
from rich.cells import cell_len

WIDTH, HEIGHT = 9, 18
ANSI = {
    "black": "1d2026", "red": "e06c75", "green": "98c379", "brown": "e5c07b", "blue": "61afef", "magenta": "c678dd",
    "cyan": "56b6c2", "white": "d0d0d0", "brightblack": "5c6370",
}  # fmt: skip
# The arms of each box-drawing character: left, right, up, down.
BOXES = {"─": "lr", "│": "ud", "╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu", "└": "ru", "┤": "lud"}


@cache
def _font(name):
    return ImageFont.truetype(name, 15)


def _colour(name, default):
    return ImageColor.getrgb("#" + (default if name == "default" else ANSI.get(name, name)))


def _glyph(draw, x, y, character, colour, bold):
    code, right, bottom = ord(character[0]), x + WIDTH - 1, y + HEIGHT - 1
    if character in BOXES:
        middle = x + WIDTH // 2, y + HEIGHT // 2
        ends = {"l": (x, middle[1]), "r": (right, middle[1]), "u": (middle[0], y), "d": (middle[0], bottom)}
        for arm in BOXES[character]:
            draw.line([middle, ends[arm]], colour)
    elif character == "┃":
        draw.rectangle([x + 3, y, x + 5, bottom], colour)
    elif character in "━╸":
        draw.rectangle([x, y + 7, right if character == "━" else x + WIDTH // 2, y + 10], colour)
    elif 0x2581 <= code <= 0x2588:
        draw.rectangle([x, y + HEIGHT - HEIGHT * (code - 0x2580) // 8, right, bottom], colour)
    elif 0x2589 <= code <= 0x258F:
        draw.rectangle([x, y, x + WIDTH * (0x2590 - code) // 8 - 1, bottom], colour)
    elif 0x2800 <= code <= 0x28FF:
        for bit, (column, row) in enumerate([(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]):
            if code >> bit & 1:
                left, top = x + 1 + column * 4.5, y + 1 + row * 4.5
                draw.rectangle([left, top, left + 1.6, top + 1.6], colour)
    else:
        name = "wqy-microhei.ttc" if cell_len(character) > 1 else f"DejaVuSansMono{'-Bold' * bold}.ttf"
        draw.text((x, y + 14), character, colour, _font(name), anchor="ls")


def picture(screen: pyte.Screen) -> Image.Image:
    image = Image.new("RGB", (screen.columns * WIDTH, screen.lines * HEIGHT))
    draw, glyphs = ImageDraw.Draw(image), []
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell, x, y = screen.buffer[row][column], column * WIDTH, row * HEIGHT
            ink, paper = _colour(cell.fg, "d0d0d0"), _colour(cell.bg, "101010")
            ink, paper = (paper, ink) if cell.reverse else (ink, paper)
            draw.rectangle([x, y, x + WIDTH, y + HEIGHT], paper)
            if cell.data.strip():
                glyphs.append((x, y, cell.data, ink, cell.bold))
    for glyph in glyphs:
        _glyph(draw, *glyph)
    return image
