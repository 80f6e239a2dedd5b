"""A floor plan as Nav2's map server saves it: a YAML file, and the image that it names."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from mdp_expert_selector.errors import InputError, located
from mdp_expert_selector.files.typed import cells, describe, mapping, number, read_yaml
from mdp_expert_selector.validation.arrays import Array

MOST_PIXELS, DRAWN_PIXELS = 80_000_000, 1500  # in the file, and along a side once it is shrunk


class FloorPlan(NamedTuple):
    shades: Array
    """From 0 for a wall to 255 for free floor. The first row is the top one."""
    size: tuple[float, float]
    """In metres."""
    origin: tuple[float, float, float]
    """The x and y of its lower left corner, and its yaw."""


def load_floor_plan(path: Path) -> FloorPlan:
    with located(path):
        given = {key.lower(): value for key, value in mapping(read_yaml(path)).items()}
        for key in {"image", "resolution", "origin"} - given.keys():
            raise InputError(f"the key {key!r} is missing. Give the YAML file of a Nav2 map")
        with located("resolution"):
            if not 0 < (resolution := number(given["resolution"])) < 1e6:
                raise InputError("must be the metres of a pixel, such as 0.05")
        with located("origin"):
            if len(origin := [number(each) for each in cells(given["origin"])]) != 3:
                raise InputError("must be [x, y, yaw]")
        if not isinstance(name := given["image"], str):
            raise InputError(f"image must be a file's name, not {describe(name)}")
        image, (width, height) = _read_image(path.parent / name)
        if str(given.get("negate")).lower() in ("1", "true"):
            image = ImageOps.invert(image)
    size = (width * resolution, height * resolution)
    return FloorPlan(np.asarray(image), size, (origin[0], origin[1], origin[2]))


def _read_image(path: Path) -> tuple[Image.Image, tuple[int, int]]:
    """The image, in grey and shrunk, and its original size in pixels."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MOST_PIXELS:
                raise ValueError(f"it has over {MOST_PIXELS:,} pixels")
            image, size = file.convert("L"), file.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {path}: {error}") from None
    image.thumbnail((DRAWN_PIXELS, DRAWN_PIXELS))
    return image, size
