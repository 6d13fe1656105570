"""What differs between one room, person or camera and the next. `held_out` has more, kept out of tuning."""

import colorsys
from dataclasses import dataclass, replace

import numpy as np

SKINS = ("#f1cdb8", "#e3b495", "#d5a283", "#b98560", "#96633f", "#6f452c", "#4b2e20")
SHIRTS = ("#22788c", "#e8e6e0", "#23252b", "#a32a2a", "#2c3f85", "#d8b437", "#2f9a45", "#df4f9f")
TABLES = ("#c9a578", "#e4e2dc", "#4a3526", "#9aa3a8")
WALLS = ("#ddd8cc", "#c5d2dc", "#e6dcb4", "#a9a39a")


@dataclass(frozen=True)
class Variation:
    """The conditions of one rendered trial. The defaults are a kind room and a perfect camera."""

    name: str = "plain"
    skin: str = SKINS[2]
    shirt: str = SHIRTS[0]
    stripes: str | None = None  # a second colour, in bands across the shirt
    long_sleeves: bool = False
    trousers: str = "#454c5e"
    green: str = "#1fae3c"
    pink: str = "#e0259b"
    gloss: float = 0.1  # of the props
    table: str = TABLES[0]
    wall: str = WALLS[0]
    plant_m: float | None = None  # a plant stands behind the person, this far to their right

    exposure: float = 1.0  # at 1, evenly lit paper is nearly white
    tint: tuple[float, float, float] = (1, 1, 1)  # what white balance leaves of the light's colour
    shade_tint: tuple[float, float, float] = (1, 1, 1)  # the same again, for the light that fills shadows
    lamp_deg: tuple[float, float] = (20, 65)  # its bearing from the camera's side, and its elevation
    shadows: float = 0.35  # the lamp's share of the light
    unevenness: float = 0.0  # the change of light for each metre to the person's right
    slats: int = 0  # strips of shadow across the table, as from a door frame or a blind
    glare: float = 0.0  # the white that is added at the middle of a reflection on the mat
    flicker: float = 0.0  # the standard deviation of brightness between frames

    shutter_s: float = 0.0
    blur_px: float = 0.6
    distortion: float = 0.0  # k1, which the picture's lens does not report; a barrel is negative
    focal_error: float = 0.0  # the share by which the reported focal length is wrong
    noise: float = 1.5  # in grey levels
    jpeg: int | None = None  # quality
    depth_off_px: int = 0  # the error of the depth's registration

    # Standard deviations, from which each trial draws its own.
    mat_off_m: float = 0.0  # of the mat on the table, which it also turns by 1° a centimetre
    camera_off_m: float = 0.0  # of the camera from its spot, with 1° for every 3 cm
    props_off_m: float = 0.0


PLAIN = Variation()
# Each goes beyond what `draw_variation` draws, in a way that a real clinic could.
_HARD = {
    "evening lamp": {"tint": (1.35, 1, 0.5), "exposure": 0.28, "noise": 6, "shutter_s": 1 / 20},
    "sun through a blind": {"slats": 6, "shadows": 0.75, "exposure": 1.5, "shade_tint": (0.8, 1, 1.3)},
    "old fluorescent tubes": {"tint": (0.86, 1.05, 0.84), "flicker": 0.05},
    "striped jumper": {"shirt": "#35a548", "stripes": "#e04aa6", "long_sleeves": True},
    "green trousers and wall": {"trousers": "#3d8a4c", "wall": "#9ccc9a", "plant_m": 0.55},
    "yellowish props": {"green": "#74bf35", "pink": "#ea4a8c"},
    "dark bluish props": {"green": "#0e7a4c", "pink": "#a82aa0"},
    "laminated mat and shiny props": {"glare": 0.5, "gloss": 0.9},
    "cheap wide lens": {"distortion": -0.11, "blur_px": 1.7, "jpeg": 40, "focal_error": 0.04},
    "hurried set-up": {"mat_off_m": 0.025, "camera_off_m": 0.08, "props_off_m": 0.02, "depth_off_px": 6},
}


def draw_variation(seed):
    """Draw the conditions of a room on which rules may be tuned."""
    rng = np.random.default_rng([seed, 16])
    exposure = rng.uniform(0.3, 1.25)
    warmth = rng.uniform(-0.15, 0.22)
    return Variation(
        name="tuning",
        skin=str(rng.choice(SKINS)),
        shirt=str(rng.choice(SHIRTS)),
        long_sleeves=bool(rng.random() < 0.5),
        trousers=str(rng.choice(["#454c5e", "#1f2024", "#a39273", "#35507d"])),
        green=_shade(rng, hue_deg=(105, 145), saturation=(0.6, 0.9), value=(0.5, 0.8)),
        pink=_shade(rng, hue_deg=(305, 328), saturation=(0.6, 0.9), value=(0.7, 0.92)),
        gloss=rng.uniform(0, 0.4),
        table=str(rng.choice(TABLES)),
        wall=str(rng.choice(WALLS)),
        plant_m=rng.choice([-1, 1]) * rng.uniform(0.8, 1.4) if rng.random() < 0.25 else None,
        exposure=exposure,
        tint=(1 + warmth, 1, 1 - 1.3 * warmth),
        lamp_deg=(rng.uniform(-180, 180), rng.uniform(35, 85)),
        shadows=rng.uniform(0.2, 0.7),
        unevenness=rng.uniform(-0.8, 0.8),
        slats=int(rng.random() < 0.25),
        glare=rng.uniform(0.05, 0.3) * (rng.random() < 0.4),
        shutter_s=1 / 30 if exposure < 0.6 else 1 / 90,
        blur_px=rng.uniform(0.6, 1.2),
        distortion=rng.uniform(-0.05, 0.04),
        focal_error=rng.normal(0, 0.01),
        noise=rng.uniform(1.5, 3) / np.sqrt(exposure),
        jpeg=int(rng.integers(60, 93)),
        depth_off_px=int(rng.integers(-3, 4)),
        mat_off_m=0.012,
        camera_off_m=0.04,
        props_off_m=0.01,
    )


def draw_hard(seed):
    """Return one of the hard rooms in turn. Rules may be tuned on these too."""
    name = list(_HARD)[seed % len(_HARD)]
    return replace(draw_variation(seed + 10**6), name=name, **_HARD[name])


def _shade(rng, hue_deg, saturation, value):
    levels = colorsys.hsv_to_rgb(rng.uniform(*hue_deg) / 360, rng.uniform(*saturation), rng.uniform(*value))
    return "#" + bytes(round(255 * level) for level in levels).hex()
