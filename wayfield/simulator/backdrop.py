"""Draws what a simulated camera sees when nobody is there."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from wayfield.simulator.camera import FRAME_HEIGHT, FRAME_WIDTH, Camera
from wayfield.simulator.layouts import STONE, Block

OVERSAMPLE = 2  # Pillow does not smooth edges
Corner = tuple[float, float, float]


def backdrop(camera: Camera) -> Image.Image:
    image = Image.new("RGB", (FRAME_WIDTH * OVERSAMPLE, FRAME_HEIGHT * OVERSAMPLE), "#eef0f2")
    pen, layout = ImageDraw.Draw(image), camera.layout

    def pixels(*corners: Corner) -> list[tuple[float, float]]:
        x, y = camera.project(*np.transpose(corners))
        return list(zip((x * OVERSAMPLE).tolist(), (y * OVERSAMPLE).tolist(), strict=True))

    def draw(block: Block, base: float = 0.0) -> None:
        x0, y0, x1, y1, top = block.x, block.y, block.x + block.width, block.y + block.depth, block.height
        if top != base:
            side = x0 if camera.eye[0] < x0 else x1
            pen.polygon(
                pixels((side, y0, base), (side, y1, base), (side, y1, top), (side, y0, top)), _shade(block.colour, 0.78)
            )
            pen.polygon(pixels((x0, y0, base), (x1, y0, base), (x1, y0, top), (x0, y0, top)), _shade(block.colour, 0.9))
        pen.polygon(pixels((x0, y0, top), (x1, y0, top), (x1, y1, top), (x0, y1, top)), block.colour)
        if block.sign:
            (middle,) = pixels(((x0 + x1) / 2, y0, top * 0.6))
            pen.text(middle, block.sign, "white", ImageFont.load_default(15 * OVERSAMPLE), anchor="mm")

    draw(Block(0, 0, layout.width, layout.depth, layout.floor), base=-0.4)
    if layout.floor == STONE:
        joints = [((x, 0, 0), (x, layout.depth, 0)) for x in range(2, int(layout.width), 2)]
        for joint in [*joints, *(((0, y, 0), (layout.width, y, 0)) for y in range(2, int(layout.depth), 2))]:
            pen.line(pixels(*joint), _shade(STONE, 0.95), OVERSAMPLE)
    # Flat patches in the order given, then boxes from the back.
    for block in sorted(layout.scenery, key=lambda block: (1, -block.y) if block.height else (0, 0)):
        draw(block)
    return image.reduce(OVERSAMPLE)


def _shade(colour: str, light: float) -> tuple[int, ...]:
    return tuple(round(channel * light) for channel in ImageColor.getrgb(colour))
