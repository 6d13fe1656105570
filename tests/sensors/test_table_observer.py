"""The table's observer, on warped pictures of the printed mat."""

from dataclasses import replace

import numpy as np
import pytest

from appliance.motion.skeleton import Joint
from appliance.motion.table import MatTrouble
from appliance.protocol.room import TablePlace
from appliance.protocol.tasks import TASKS, Arm
from appliance.sensors.cues import Go, TakePlace
from appliance.sensors.table import tracker
from appliance.sensors.table.observer import TableObserver
from appliance.sensors.table.patches import MOST_PATCHES
from tests.sensors.mat_pictures import GREEN, SKIN, Scene, flat_print, person_at, pose_at, shifted_tiles, slid

pytestmark = pytest.mark.slow

FRONT = Scene(pose_at(), (1280, 720), 720.0, depth=True)
SIDE = FRONT.but(pose=pose_at(TablePlace.LEFT))
ARM = ((0.15, -0.2, 0.2), (0.1, 0.3, 0.03), 0.045, SKIN)
CAN = ((0.0, 0.2), (0.066, 0.066, 0.12), GREEN)


class Camera:
    """Shows scenes to an observer at ten pictures a second."""

    def __init__(self):
        self.observer = TableObserver()
        self.time_s = 0.0

    def show(self, scene, seconds=0.1, bodies=()):
        picture = scene.picture()
        sightings = []
        for _ in range(round(10 * seconds)):
            self.time_s += 0.101
            sightings.append(self.observer.observe(replace(picture, time_s=self.time_s), bodies))
        return sightings


@pytest.fixture
def camera():
    return Camera()


def off_m(sighting, scene):
    return np.linalg.norm(sighting.mat.camera_m - scene.pose.camera_m)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("place", [TablePlace.FRONT, TablePlace.LEFT, TablePlace.RIGHT])
def test_the_camera_is_found_from_across_the_table_and_from_either_end(camera, place, mirrored):
    scene = FRONT.but(pose=pose_at(place, pan_deg=3, roll_deg=2), mirrored=mirrored, limbs=(ARM,))
    (sighting,) = camera.show(scene)
    assert off_m(sighting, scene) < 0.01


def test_a_webcams_lens_is_measured_so_that_the_table_has_real_metres(camera):
    scene = FRONT.but(depth=False, told_focal_px=1065.0, distortion=(0.08, -0.02), blocks=(CAN,))
    (sighting,) = camera.show(scene)
    assert off_m(sighting, scene) < 0.03
    assert sighting.view.half_width == pytest.approx(640 / 720, rel=0.03)
    assert sighting.mat.at_height(sighting.patches[0].centre, 0.06)[:2] == pytest.approx((0, 0.2), abs=0.01)
    assert camera.observer.with_measured_lens(scene.picture()).lens.focal_px == pytest.approx(720, rel=0.03)


def test_with_no_mat_the_lens_is_left_alone_and_searches_are_rare(camera, monkeypatch):
    searches = []
    search = tracker.detect_markers
    monkeypatch.setattr(tracker, "detect_markers", lambda picture: searches.append(1) or search(picture))
    scene = FRONT.but(pose=None, depth=False)
    assert {sighting.trouble for sighting in camera.show(scene, 3)} == {MatTrouble.NOT_FOUND}
    assert len(searches) == 3
    picture = scene.picture()
    assert camera.observer.with_measured_lens(picture) is picture


def test_the_mat_is_remembered_while_one_marker_shows_and_the_light_changes(camera):
    (before,) = camera.show(FRONT)
    covers = (((-0.07, 0.26), (0.68, 0.54, 0.002), SKIN), ((0.335, 0.195), (0.14, 0.4, 0.002), SKIN))
    hidden = camera.show(FRONT.but(blocks=covers, light=(0.5, 0.5, 0.5)), 2.5)
    assert all(sighting.mat is before.mat for sighting in hidden)


def test_a_mat_that_is_taken_away_is_dropped_at_once(camera):
    camera.show(FRONT)
    assert camera.show(FRONT.but(pose=None, depth=False))[0].trouble is MatTrouble.NOT_FOUND


@pytest.mark.parametrize(
    "pose", [pose_at(pan_deg=1), slid(FRONT.pose, right_m=0.02), slid(FRONT.pose, turn_deg=4), SIDE.pose]
)
def test_a_knock_is_noticed_in_the_next_picture_and_the_mat_is_found_again(camera, pose):
    camera.show(FRONT, 0.3)
    moved = FRONT.but(pose=pose)
    sightings = camera.show(moved, 0.4)
    assert sightings[0].trouble is MatTrouble.KNOCKED
    assert off_m(sightings[-1], moved) < 0.01


def test_pictures_may_change_size_down_to_one_pixel(camera):
    camera.show(FRONT)
    smaller = FRONT.but(size_px=(960, 540), focal_px=540.0)
    assert off_m(camera.show(smaller)[0], smaller) < 0.01
    assert camera.show(Scene(None, (1, 1)))[0].trouble is MatTrouble.NOT_FOUND


def test_a_table_that_sways_is_followed_with_no_trouble(camera):
    camera.show(FRONT, 0.3)
    swayed = FRONT.but(pose=slid(FRONT.pose, right_m=0.005))
    sightings = camera.show(swayed, 0.3)
    assert not any(sighting.trouble for sighting in sightings)
    assert sightings[-1].mat.origin_m == pytest.approx(swayed.pose.origin_m, abs=0.002)


@pytest.mark.parametrize(
    ("changes", "trouble"),
    [
        ({"scale": 0.94}, MatTrouble.WRONG_SCALE),
        ({"scale": 1.06}, MatTrouble.WRONG_SCALE),
        ({"scale": 0.995}, None),
        ({"told_focal_px": 735.0}, None),  # a factory's figure may be 2% out
        ({"light": (0.15, 0.15, 0.15)}, MatTrouble.POOR_LIGHT),
        ({"light": (0.02, 0.02, 0.02)}, MatTrouble.POOR_LIGHT),
        ({"light": (0.5, 0.4, 0.3), "noise": 4}, None),
        ({"second_mat": slid(FRONT.pose, away_m=-0.6)}, MatTrouble.TWO_MATS),
    ],
)
def test_a_bad_print_or_light_is_named(camera, changes, trouble):
    (sighting,) = camera.show(FRONT.but(**changes))
    assert sighting.trouble is trouble
    assert (sighting.mat is None) == bool(trouble)


@pytest.mark.parametrize("scene", [FRONT, SIDE])
@pytest.mark.parametrize(
    ("tiles", "right_mm", "away_mm"),
    [([(1, 0)], 0, 10), ([(0, column) for column in range(5)], 0, -10), ([(0, 4), (1, 4)], -10, 0)],
)
def test_tiles_a_centimetre_askew_are_named_until_they_are_mended(camera, scene, tiles, right_mm, away_mm):
    askew = scene.but(sheet=shifted_tiles(flat_print(), tiles, right_mm, away_mm))
    assert camera.show(askew)[0].trouble is MatTrouble.ASKEW
    assert camera.show(scene, 1.5)[-1].trouble is None


@pytest.mark.parametrize("scene", [FRONT, SIDE])
@pytest.mark.parametrize(
    ("turn_deg", "trouble"), [(0, None), (180, MatTrouble.UPSIDE_DOWN), (90, MatTrouble.UPSIDE_DOWN)]
)
def test_the_front_edge_must_face_the_person(camera, scene, turn_deg, trouble):
    bodies = [person_at(scene.pose, (0.6, 0.9, 0.6)), person_at(scene.pose)]
    assert (
        camera.show(scene.but(pose=slid(scene.pose, turn_deg=turn_deg)), 0.7, bodies)[-1].trouble is trouble
    )


@pytest.mark.parametrize(
    ("colour", "depth"), [((170, 40, 35), False), ((25, 25, 25), False), ((250,) * 3, True)]
)
def test_a_cup_is_clutter_and_the_prop_an_arm_and_a_shadow_are_not(camera, colour, depth):
    scene = FRONT.but(depth=depth, limbs=(ARM,), blocks=(CAN,), shadow=0.5)
    camera.observer.receive(TakePlace(TASKS[8], Arm.RIGHT))
    assert camera.show(scene, 0.7)[-1].clutter_m == ()
    with_cup = scene.but(blocks=(CAN, ((-0.18, 0.3), (0.08, 0.08, 0.09), colour)))
    (place_m,) = camera.show(with_cup, 1.1)[-1].clutter_m
    assert place_m == pytest.approx((-0.18, 0.3), abs=0.04)
    camera.observer.receive(Go(TASKS[8], Arm.RIGHT))
    assert camera.show(with_cup)[0].clutter_m == ()


@pytest.mark.parametrize(("scale", "trouble"), [(1.0, None), (0.94, MatTrouble.WRONG_SCALE)])
def test_a_depth_sensors_wrong_focal_length_is_not_blamed_on_a_true_print(camera, scale, trouble):
    scene = FRONT.but(told_focal_px=1.05 * FRONT.focal_px, scale=scale)
    assert camera.show(scene)[0].trouble is trouble


def test_a_prop_is_parted_from_the_green_shirt_behind_it(camera):
    can = ((0.0, 0.1), *CAN[1:])
    (alone,) = camera.show(FRONT.but(blocks=(can,)))[0].patches
    shirt = ((0.0, -0.2), (0.4, 0.02, 0.4), GREEN)
    patches = camera.show(FRONT.but(blocks=(shirt, can)))[0].patches
    assert len(patches) == 2
    assert min(patches, key=lambda patch: patch.area).extents == pytest.approx(alone.extents, abs=0.006)


def test_a_small_prop_is_kept_among_many_larger_green_things(camera):
    leaves = tuple(
        ((x, y), (0.05, 0.05, 0.01), GREEN) for x in (-0.7, -0.6, 0.6, 0.7) for y in np.arange(6) / 8 - 0.3
    )
    clip = ((0.0, 0.2), (0.05, 0.014, 0.003), GREEN)
    (sighting,) = camera.show(FRONT.but(blocks=(*leaves, clip)))
    assert len(sighting.patches) == MOST_PATCHES
    assert sighting.mat.at_height(sighting.patches[0].centre)[:2] == pytest.approx((0, 0.2), abs=0.01)


@pytest.mark.parametrize("skin", [SKIN, (241, 205, 184), (75, 46, 32)])
@pytest.mark.parametrize("tips_m", [0.3, 0.48])
def test_the_end_of_a_flat_hand_is_found_on_the_paper(camera, skin, tips_m):
    camera.observer.receive(Go(TASKS[3], Arm.LEFT))
    scene = SIDE.but(limbs=(((0, -0.05, 0.03), (0, tips_m - 0.02, 0.015), 0.02, skin),), shadow=0.5)
    body = person_at(scene.pose, (0, -0.3, 0.3))
    body.positions_m[Joint.HandLeft] = scene.pose.to_camera(np.array([0.02, tips_m - 0.08, 0.04]))
    assert camera.show(scene, bodies=[body])[0].fingertips_m == pytest.approx(tips_m, abs=0.02)
    assert np.isnan(camera.show(scene.but(limbs=()), bodies=[body])[0].fingertips_m)
