"""Whole variations that are kept out of tuning. Whoever tunes a rule should not read this file.

Each goes beyond what `draw_variation` draws, in a way that a real clinic could.
"""

from dataclasses import replace

from tests.rendered.variations import draw_variation

_CHANGES = {
    "one ceiling spotlight": {
        "skin": "#3a2318",
        "lamp_deg": (10, 88),
        "shadows": 0.82,
        "exposure": 0.7,
        "shutter_s": 1 / 60,
    },
    "overcast window at one side": {
        "lamp_deg": (80, 24),
        "unevenness": 1.0,
        "tint": (0.8, 0.98, 1.26),
        "shade_tint": (1.12, 1, 0.85),
    },
    "white treatment room": {
        "skin": "#f8e0d6",
        "shirt": "#f6f6f4",
        "table": "#f5f5f2",
        "wall": "#f2f2f0",
        "exposure": 1.35,
        "shutter_s": 1 / 120,
    },
    "pale green gown": {
        "shirt": "#8fcbb4",
        "trousers": "#8fcbb4",
        "long_sleeves": False,
        "table": "#b5c4a8",
    },
    "black and white top at a black table": {
        "shirt": "#f0eee8",
        "stripes": "#17181d",
        "long_sleeves": True,
        "table": "#1b1b1d",
    },
    "flushed skin and a tan cardigan": {
        "skin": "#e0958c",
        "shirt": "#c79c7e",
        "long_sleeves": True,
        "wall": "#e3bfc4",
    },
    "dimmed LED panels": {
        "exposure": 0.34,
        "tint": (1.06, 0.92, 1.08),
        "flicker": 0.025,
        "noise": 5.8,
        "shutter_s": 1 / 25,
        "jpeg": 52,
    },
    "satin paper and paler paint": {
        "green": "#5cd070",
        "pink": "#f06cbc",
        "gloss": 0.5,
        "glare": 0.36,
        "lamp_deg": (170, 48),
    },
    "smudged pincushion lens": {
        "distortion": 0.065,
        "blur_px": 1.45,
        "focal_error": -0.025,
        "depth_off_px": -5,
    },
    "shared room set up again each day": {
        "mat_off_m": 0.018,
        "camera_off_m": 0.06,
        "props_off_m": 0.016,
        "slats": 2,
        "plant_m": -0.7,
    },
}
NAMES = tuple(_CHANGES)


def draw_held_out(seed):
    """Return one of the variations in turn, in a room that is otherwise drawn at random."""
    name = NAMES[seed % len(NAMES)]
    return replace(draw_variation(seed + 2 * 10**6), name=name, **_CHANGES[name])
