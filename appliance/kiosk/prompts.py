"""What a patient reads or hears, apart from the buttons: one idea a sentence, in short, common words."""

from appliance.kiosk.text import Text
from appliance.kiosk.views import Move, TableMove
from appliance.language import N_
from appliance.motion.table import MatTrouble
from appliance.protocol.room import TablePlace
from appliance.protocol.tasks import TASKS, Arm, Start
from appliance.records.kinds import Cause

# Arrival
WELCOME = Text(N_("Welcome"))
WELCOME_LINE = Text(N_("This is a test of your arm and hand."))
SCAN_OR_START = Text(N_("Scan your card, or choose Start."))
ENTER_CODE = Text(N_("Enter the number on your card."))
CODE_UNKNOWN = Text(N_("That number was not found. Please try again."))
IS_THIS_YOU = Text(N_("Is this you?"))
BORN_IN = Text(N_("Born in {year}"))
WEAK_ARM = {Arm.LEFT: Text(N_("Weaker arm: left")), Arm.RIGHT: Text(N_("Weaker arm: right"))}
ASK_STAFF = Text(N_("Please ask a member of staff."))
NOT_YOUR_CARD = Text(N_("This may not be your card."))
CONSENT = Text(N_("May we record your movement?"))
CONSENT_LINES = (
    Text(N_("We keep it with your number, not your name.")),
    Text(N_("We send it to therapists, who may look at it.")),
    Text(N_("It may be used for research and to improve the scores.")),
    Text(N_("You can stop or say no at any time.")),
)
NO_CONSENT = Text(N_("That is fine. Nothing was recorded."))
RESUME = Text(N_("Go on where you stopped today?"))
HOW_TO_ANSWER = Text(N_("You can answer with your good arm."))
HOW_TO_CHOOSE = Text(N_("To choose, hold your hand above your head."))
HOW_TO_MOVE = Text(N_("For the next button, hold your arm out to the side."))
HELP_WITH_QUESTIONS = Text(N_("A helper will go through the questions with you."))
WANT_VIDEOS = Text(N_("Do you want to see the videos again?"))
NEEDS_STAFF = Text(N_("This kiosk needs a member of staff."))
CANNOT_START = Text(N_("The test cannot start now."))

# Safety
NEW_FACE = Text(N_("Is a droop in your face new or worse today?"))
NEW_WEAKNESS = Text(N_("Is any weakness or numbness new or worse today?"))
NEW_SPEECH = Text(N_("Is trouble with speech new or worse today?"))
NEW_DIZZINESS = Text(N_("Is dizziness, bad headache or poor sight new or worse today?"))
PAIN = Text(N_("Does your arm or shoulder hurt today?"))
PAIN_ON_MOVING = Text(N_("Does it hurt more when you move it?"))
PAIN_NOW = Text(N_("Does your arm or shoulder hurt now?"))
MORE_PAIN_NOW = Text(N_("Does your arm or shoulder hurt more now?"))
STOP_IF_PAIN = Text(N_("Stop if it hurts."))
NO_TEST_TODAY = Text(N_("Let us not test today."))
TELL_STAFF_OF_PAIN = Text(N_("Please tell staff about the pain."))
BRAKES_ON = Text(N_("Are both brakes on?"))
HELP_WITH_BRAKES = Text(N_("A helper will put the brakes on."))

# Calls and alarms
CALLING_STAFF = Text(N_("We are calling staff."))
WAIT_FOR_HELP = Text(N_("Stay where you are."))
EMERGENCY = Text(N_("Call the emergency number now."))
EMERGENCY_LINES: tuple[Text, ...] = (
    Text(N_("This may be a new stroke.")),
    Text(N_("Call even if the sign has passed.")),
)
COME_AT_ONCE = Text(N_("Staff, please come at once."))
FALL_LINES: tuple[Text, ...] = (Text(N_("If you fell, do not try to get up.")),)
SIGNS = {
    Cause.FACE: Text(N_("The sign: a drooping face.")),
    Cause.WEAKNESS: Text(N_("The sign: weakness or numbness.")),
    Cause.SPEECH: Text(N_("The sign: trouble with speech.")),
    Cause.DIZZINESS: Text(N_("The sign: dizziness, headache or poor sight.")),
    Cause.DROPPED: Text(N_("The camera saw a drop towards the floor.")),
    Cause.VANISHED: Text(N_("The camera lost sight of someone standing.")),
}
EMERGENCY_NUMBER = Text(N_("Emergency number: {number}"))
ALARM_TIME = Text(N_("Time of the alarm: {time}"))
DIAL = Text(N_("The number to call is:"))
GIVE_TIME = Text(N_("The alarm began at:"))
NUMBERS = tuple(Text.verbatim(str(number)) for number in range(60))  # to say a telephone number or a time
STAFF_WILL_TALK = Text(N_("Staff will come and talk with you."))
IF_UNWELL = Text(N_("If you feel unwell, call the emergency number."))

# Setting a task up
ARM_NOW = {
    Arm.LEFT: Text(N_("We test your left arm now.")),
    Arm.RIGHT: Text(N_("We test your right arm now.")),
}
AS_FAST_AS_YOU_CAN = Text(N_("Do each task as fast as you safely can."))
STAFF_BESIDE_YOU = Text(N_("Is a member of staff beside you?"))
STAFF_STAY = Text(N_("They must stay until you sit."))
STAND = Text(N_("Stand facing the table."))
TASK_NAMES = {number: Text(task.name) for number, task in TASKS.items()}
INSTRUCTIONS = {(task.number, arm): Text(task.instruction_for(arm)) for task in TASKS.values() for arm in Arm}

# The helper
HELPER_COME = Text(N_("A helper is needed."))
STAFF_COME = Text(N_("A member of staff is needed."))
STAY_SEATED = Text(N_("Please stay seated."))
HELPER_MAY_GO = Text(N_("Thank you, helper. You may go."))
LAY_TRAY = Text(N_("Helper, put the tray by the good hand."))
THEN_GO = Text(N_("Then you may go."))

# The table
TABLE_TO = {
    TablePlace.LEFT: Text(N_("Helper, put the table at the left arm.")),
    TablePlace.RIGHT: Text(N_("Helper, put the table at the right arm.")),
    TablePlace.FRONT: Text(N_("Helper, put the table in front.")),
    TablePlace.CLOSE: Text(N_("Helper, bring the table close in front.")),
    TablePlace.STANDING: Text(N_("Helper, move the table out, for standing.")),
}
TABLE_OUT_AGAIN = Text(N_("Helper, move the table out again."))
SIDE_TABLE_AT = {
    Arm.LEFT: Text(N_("The side table goes at the left arm.")),
    Arm.RIGHT: Text(N_("The side table goes at the right arm.")),
}
ARMREST_AWAY = Text(N_("First swing that armrest away."))
THEN_BRAKES = Text(N_("Then put the brakes on."))
NUDGES = {
    TableMove.SQUARE: Text(N_("Set the table straight.")),
    TableMove.LEFT: Text(N_("Slide the table to the patient's left.")),
    TableMove.RIGHT: Text(N_("Slide the table to the patient's right.")),
    TableMove.FORWARD: Text(N_("Slide the table towards the camera.")),
    TableMove.BACK: Text(N_("Slide the table away from the camera.")),
}
ALL_IN_PLACE = Text(N_("Everything is in place."))
MAT_TROUBLES = {
    MatTrouble.NOT_FOUND: Text(N_("I cannot see the mat.")),
    MatTrouble.POOR_LIGHT: Text(N_("The light on the table is poor.")),
    MatTrouble.WRONG_SCALE: Text(N_("The mat is the wrong size.")),
    MatTrouble.ASKEW: Text(N_("The mat's sheets do not line up.")),
    MatTrouble.UPSIDE_DOWN: Text(N_("The mat is the wrong way round.")),
    MatTrouble.TWO_MATS: Text(N_("I can see two mats.")),
    MatTrouble.RULER_UNCHECKED: Text(N_("The mat's size has not been checked.")),
    MatTrouble.KNOCKED: Text(N_("The camera or the table has moved.")),
}

# The props, with a mat and without one
ON_OUTLINE = {
    "box": Text(N_("Helper, put the box on its outline.")),
    "weight": Text(N_("Helper, put the weight on its outline.")),
    "can": Text(N_("Put the can on its outline.")),
    "pencil": Text(N_("Put the pencil on its outline.")),
    "paper_clip": Text(N_("Put the paper clip on its outline.")),
    "checker": Text(N_("Put a checker on each ring.")),
    "card": Text(N_("Lay three cards, green side up.")),
    "lock": Text(N_("Helper, put the lock on its outline.")),
    "towel": Text(N_("Lay the towel flat.")),
    "basket": Text(N_("Helper, put the basket on its outline.")),
}
PROPS = {
    "box": Text(N_("Helper, put the box on the table.")),
    "weight": Text(N_("Helper, put the weight by the wrist.")),
    "can": Text(N_("Put the can in front of you.")),
    "pencil": Text(N_("Put the pencil in front of you.")),
    "paper_clip": Text(N_("Put the paper clip in front of you.")),
    "checker": Text(N_("Put three checkers in a row.")),
    "card": Text(N_("Put three cards in a row.")),
    "lock": Text(N_("Helper, put the lock on the table.")),
    "towel": ON_OUTLINE["towel"],
    "basket": Text(N_("Helper, put the basket on the table.")),
}
WEIGHT_FAR = Text(N_("Helper, put the weight on the 40 cm line."))
TAKE_AWAY = {
    "box": Text(N_("Helper, take the box away.")),
    "weight": Text(N_("Helper, take the weight away.")),
    "lock": Text(N_("Helper, take the lock away.")),
    "basket": Text(N_("Helper, take the basket away.")),
}
CLEAR_TABLE = Text(N_("Clear the table."))
HELPER_PUT_BACK = Text(N_("Helper, put it back."))
NOT_ON_THE_MAT = Text(N_("Something else is on the mat. Please move it."))
GREEN_SIDE_UP = Text(N_("Turn each card green side up."))
OFF_OUTLINE = Text(N_("Something is off its outline."))
GO_ON_ANYWAY = Text(N_("Do you want to go on anyway?"))

# The camera
CAMERA_IN_PLACE = Text(N_("The camera is in place."))
CANNOT_SEE_YOU = Text(N_("I cannot see you."))
FACE_THE_CAMERA = Text(N_("Please sit where the camera can see you."))
STEPS_CM = (5, 10, 15, 20, 30, 40, 50, 75, 100)
_MOVES_BY_CM = {
    Move.CLOSER: Text(N_("Move the camera {cm} cm closer.")),
    Move.FURTHER: Text(N_("Move the camera {cm} cm further away.")),
    Move.LEFT: Text(N_("Move the camera {cm} cm to your left.")),
    Move.RIGHT: Text(N_("Move the camera {cm} cm to your right.")),
}
MOVES = {(move, cm): text.fill(cm=cm) for move, text in _MOVES_BY_CM.items() for cm in STEPS_CM}
AIMS = {
    Move.TILT_DOWN: Text(N_("Tilt the camera down.")),
    Move.TILT_UP: Text(N_("Tilt the camera up.")),
    Move.PAN_LEFT: Text(N_("Turn the camera to your left.")),
    Move.PAN_RIGHT: Text(N_("Turn the camera to your right.")),
    Move.RAISE: Text(N_("Raise the camera.")),
    Move.LOWER: Text(N_("Lower the camera.")),
    Move.TURN_CHAIR: Text(N_("Helper, turn the chair to face the camera.")),
}

# A trial
START_POSITIONS = {
    Start.LAP: Text(N_("Rest your hands in your lap.")),
    Start.FOREARM_ON_TABLE: Text(N_("Rest your forearm on the table, elbow bent.")),
    Start.HAND_ON_TABLE: Text(N_("Rest your hand on the table.")),
    Start.HAND_ON_WEIGHT: Text(N_("Reach out and rest your hand on the weight.")),
    Start.STANDING: Text(N_("Stand still, with your arm down.")),
}
HAND_UNSEEN = Text(N_("I cannot see your hand."))
READY = Text(N_("Ready"))
GO = Text(N_("Go!"))
THEN_BACK = Text(N_("When you finish, put your hand back in your lap."))
TAKE_YOUR_TIME = Text(N_("Keep going if you can. You may stop."))
TOO_EARLY = Text(N_("A little early. Wait for “Go”."))
USE_ARM = {Arm.LEFT: Text(N_("Please use your left arm.")), Arm.RIGHT: Text(N_("Please use your right arm."))}
USED_ARM = {
    Arm.LEFT: Text(N_("Did you use your left arm?")),
    Arm.RIGHT: Text(N_("Did you use your right arm?")),
}
ONCE_MORE = Text(N_("Let us try that once more."))
COMPLETED = {number: Text(task.question) for number, task in TASKS.items()}
PUT_BACK_ALREADY = Text(N_("Did you put things back already?"))
DID_OTHER_HELP = Text(N_("Did your other hand help?"))
WELL_DONE = Text(N_("Well done."))
THANKS_FOR_TRYING = Text(N_("Thank you for trying."))
PUT_BACK = Text(N_("Put things back."))
SIT_DOWN = Text(N_("Please sit down."))
TRY_THIS_AGAIN = Text(N_("Do you want to try this task again?"))
NOT_SEEN = Text(N_("The camera did not see that well."))
NOT_SEEN_WHOLE = Text(N_("The camera did not see the whole movement."))
ALL_THE_WAY = Text(N_("Go all the way, if you can."))
DO_NOT_LEAN = Text(N_("Try to move your arm, not your body."))
NOT_YOUR_FAULT = Text(N_("It is not your fault."))
ONE_MOMENT = Text(N_("One moment, please."))
SENSOR_STOPPED = Text(N_("The camera has stopped."))
SENSOR_RESTARTING = Text(N_("Please rest while it starts again."))
NOT_SAVED = Text(N_("That could not be saved."))

# Breaks
PAUSED = Text(N_("Paused"))
NO_HURRY = Text(N_("Take all the time you need."))
OFFER_REST = Text(N_("Would you like a rest?"))
RESTING = Text(N_("Rest your arm."))
REALLY_STOP = Text(N_("Stop the test?"))
CAN_RESUME = Text(N_("You can go on later today."))
WHY_SKIP = Text(N_("Why do you want to skip it?"))
WANT_TO_TRY = Text(N_("Do you want to try this one?"))
STILL_THERE = Text(N_("Are you still there?"))

# Results
ALL_DONE = Text(N_("You have finished. Thank you."))
STOPPED = Text(N_("The test has stopped. Thank you."))
ARM_RESULTS = {Arm.LEFT: Text(N_("Your left arm")), Arm.RIGHT: Text(N_("Your right arm"))}
TASKS_DONE = Text(N_("Tasks done: {done} of {tasks}"))
USUAL_TIME = Text(N_("Usual time: {seconds} s (measured)"))
USUAL_MOVEMENT_TIME = Text(N_("Usual movement time: {seconds} s (measured)"))
MOVEMENT_SCORE = Text(N_("Movement score: {total} of {possible} (estimated)"))
NO_RESULTS = Text(N_("No task was measured."))
ESTIMATED = Text(N_("The score is an estimate. A therapist can confirm it."))
NO_DIAGNOSIS = Text(N_("This is not a diagnosis."))
WE_COMPARED = Text(N_("We compared you with healthy adults."))
LIKE_HEALTHY = Text(N_("Your movement was much like theirs."))
UNLIKE_HEALTHY = Text(N_("Your movement was less easy than theirs."))
TASK_COLUMN = Text(N_("Task"))
TIME_COLUMN = Text(N_("Time (measured)"))
MOVEMENT_TIME_COLUMN = Text(N_("Movement time (measured)"))
SCORE_COLUMN = Text(N_("Score (estimated)"))
SECONDS = Text(N_("{seconds} s"))
ABOUT_SECONDS = Text(N_("about {seconds} s"))
OUT_OF_FIVE = Text(N_("{fas} of 5"))
NOT_THIS_TIME = Text(N_("not this time"))
SKIPPED = Text(N_("skipped"))
NOT_TRACKED = Text(N_("not seen"))
ASK_FOR_SLIP = Text(N_("Staff can print your results."))
CHECK_ARMRESTS = Text(N_("Ask a helper to check your armrests."))
GOODBYE = Text(N_("Goodbye, and take care."))
SIMULATED = Text(N_("Simulated visit: not a real person"))
REPLAYED = Text(N_("Replayed from recordings"))


def spoken() -> list[Text]:
    """Return every text in this module whose words are fixed. Only these are ever in `View.speech`."""
    texts: list[object] = []
    for value in globals().values():
        if isinstance(value, dict):
            texts.extend(value.values())
        elif isinstance(value, tuple):
            texts.extend(value)
        else:
            texts.append(value)
    fixed = (text for text in texts if isinstance(text, Text) and (text.values or "{" not in text.message))
    return list(dict.fromkeys(fixed))
