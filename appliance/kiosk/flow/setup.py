"""Before a task: the arm, the chair, the props and the instruction. Only what changes is asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from appliance.kiosk import prompts
from appliance.kiosk.flow import buttons
from appliance.kiosk.flow.basic import Notice, Question, saying
from appliance.kiosk.flow.context import Context
from appliance.kiosk.flow.stage import Stage, Then
from appliance.kiosk.flow.visit import Step
from appliance.kiosk.views import Icon, SeatPicture, TaskStill, TaskVideo, View
from appliance.protocol.tasks import Arm, Seat

ARM_ICONS = {Arm.LEFT: Icon.LEFT_ARM, Arm.RIGHT: Icon.RIGHT_ARM}


def arrange(context: Context, step: Step, before: Step | None, then: Then) -> Stage:
    """The chair and the props take as long as they take, so each waits for a word from the person."""
    for view in reversed(list(_chores(step, before))):
        then = partial(Question, view, {buttons.READY: then})
    if before and before.arm is step.arm:
        return then()
    view = saying("arm", ARM_ICONS[step.arm], prompts.ARM_NOW[step.arm], prompts.AS_FAST_AS_YOU_CAN)
    return Notice(context, view, then)


def seat_changes(step: Step, before: Step | None) -> bool:
    if before is None or before.task.seat is not step.task.seat:
        return True
    return step.task.seat is Seat.SIDE and before.arm is not step.arm


def props_of(step: Step | None) -> list[str]:
    """Those that are put out and taken away, as opposed to the furniture and its lines."""
    return [prop for prop in step.task.props if prop in prompts.PROPS] if step else []


def _chores(step: Step, before: Step | None) -> Iterator[View]:
    task, arm = step.task, step.arm
    to_clear = [prompts.CLEAR_TABLE] if props_of(before) and not props_of(step) else []
    if seat_changes(step, before):
        line = {
            Seat.SIDE: prompts.TABLE_ON[arm],
            Seat.FRONT: prompts.HELP_WITH_CHAIR,
            Seat.STANDING: prompts.STAFF_BESIDE_YOU,
        }[task.seat]
        yield saying("seat", SeatPicture(task.seat, arm), prompts.SEAT[task.seat], line, *to_clear)
    elif to_clear:
        yield saying("props", TaskStill(task, arm), *to_clear)
    if props_of(step) and props_of(step) != props_of(before):
        chores = [prompts.PROPS[prop] for prop in props_of(step)]
        view = saying("props", TaskStill(task, arm), *chores, prompts.USE_GOOD_HAND)
        yield replace(view, speech=tuple(chores)) if props_of(before) else view


def instruction(context: Context, step: Step, then: Then) -> Stage:
    task = step.task
    lines = [
        prompts.START_POSITIONS[task.start],
        prompts.INSTRUCTIONS[task.number],
        *([] if task.seen else [prompts.THEN_BACK]),
    ]
    view = saying("instruction", TaskVideo(task, step.arm), *lines)
    view = replace(view, title=prompts.TASK_NAMES[task.number], lines=tuple(lines))
    return Notice(context, view, then, buttons.READY)
