"""Records one tile on the RTL, and draws the README's animation: `python examples/course/animation.py FILE.gif`."""

import colorsys
import sys

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import systolab
from systolab.report.recording import Frame

DIM = 8
SOURCE = """
func.func @main(%a: tensor<8x8xi8>, %b: tensor<8x8xi8>, %c: tensor<8x8xi32>) -> tensor<8x8xi32> {
  %d = linalg.matmul ins(%a, %b : tensor<8x8xi8>, tensor<8x8xi8>) outs(%c : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %d : tensor<8x8xi32>
}"""
STAGE_WIDTH, STAGE_HEIGHT, ELEMENT_WIDTH, ELEMENT_HEIGHT, MARGIN = 24, 14, 46, 30, 8
LEFT, TOP = MARGIN + DIM * STAGE_WIDTH, MARGIN + DIM * STAGE_HEIGHT
BOTTOM = TOP + DIM * ELEMENT_HEIGHT
RESULTS = BOTTOM + DIM * STAGE_HEIGHT + 4
SIZE = LEFT + DIM * ELEMENT_WIDTH + MARGIN, RESULTS + STAGE_HEIGHT + MARGIN
INK, QUIET, RULE, WEIGHT = "#1b2430", "#8a94a0", "#dde2e8", "#e2e6eb"
FONT, HEADING = ImageFont.load_default(11), ImageFont.load_default(15)


def colour(entered: int) -> str:
    """Of the row of operands that entered in this cycle."""
    return "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(entered * 3 % 8 / 8, 0.85, 0.7)).hex()


def picture(frame: Frame) -> Image.Image:
    image = Image.new("RGB", SIZE, "white")
    draw = ImageDraw.Draw(image)

    def box(x: int, y: int, width: int, height: int, text: object, fill: str | None) -> None:
        draw.rectangle((x, y, x + width - 2, y + height - 2), None if text is None else fill, RULE)
        if text is not None:
            middle = x + width / 2 - 1, y + height / 2 - 1
            draw.text(middle, str(text), INK if fill else QUIET, FONT, "mm", spacing=1, align="center")

    for lane in range(DIM):
        x, y = LEFT + lane * ELEMENT_WIDTH, TOP + lane * ELEMENT_HEIGHT
        for stage, value in enumerate(frame.weights_in[lane]):
            box(x, TOP - (lane + 1 - stage) * STAGE_HEIGHT, ELEMENT_WIDTH, STAGE_HEIGHT, value, WEIGHT)
        for stage, value in enumerate(frame.operands_in[lane]):
            left = LEFT - (lane + 1 - stage) * STAGE_WIDTH
            box(left, y + 7, STAGE_WIDTH, STAGE_HEIGHT + 2, value, colour(frame.cycle - stage))
        for stage, value in enumerate(frame.sums_out[lane]):
            fill = colour(frame.entered(DIM + stage, lane))
            box(x, BOTTOM + stage * STAGE_HEIGHT, ELEMENT_WIDTH, STAGE_HEIGHT, value, fill)
        for column, each in enumerate(frame.elements[lane]):
            text = f"{each.weight} x {each.operand}\n{each.sum}" if each.valid else each.weight
            fill = colour(frame.entered(lane, column)) if each.valid else None
            box(LEFT + column * ELEMENT_WIDTH, y, ELEMENT_WIDTH, ELEMENT_HEIGHT, text, fill)
        if frame.result:
            box(x, RESULTS, ELEMENT_WIDTH, STAGE_HEIGHT + 2, frame.result.values[lane], colour(frame.result.entered))
    draw.text((MARGIN, MARGIN), f"cycle {frame.cycle}", INK, HEADING)
    draw.text((MARGIN, MARGIN + 24), "An element shows weight x operand,\nand under them its partial sum.", INK, FONT)
    for text, x, y in (
        ("rows of B", LEFT + 3 * ELEMENT_WIDTH, TOP - 4.5 * STAGE_HEIGHT),
        ("rows of A", LEFT - 3 * STAGE_WIDTH, TOP + 1.5 * ELEMENT_HEIGHT),
        ("sums", LEFT, BOTTOM + STAGE_HEIGHT / 2),
        ("a row of the result", LEFT, RESULTS + STAGE_HEIGHT / 2),
    ):
        draw.text((x - 6, y), text, INK, FONT, "rm")
    return image


def palette() -> Image.Image:
    """With one palette for all pictures, the file holds only what changes from one to the next."""
    colours = ["#ffffff", INK, "#525b68", QUIET, RULE, WEIGHT, *map(colour, range(DIM))]
    image = Image.new("P", (1, 1))
    image.putpalette(b"".join(bytes.fromhex(each[1:]) for each in colours))
    return image


def main(path: str) -> None:
    a, b = np.random.default_rng(0).integers(1, 10, (2, DIM, DIM), np.int8)
    report = systolab.compile(SOURCE).run([a, b, np.zeros((DIM, DIM), np.int32)], array=range(4 * DIM)).report
    first, *rest = (
        picture(frame).quantize(palette=palette(), dither=Image.Dither.NONE) for frame in report.array.frames
    )
    first.save(path, save_all=True, append_images=rest, duration=400, loop=0, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
