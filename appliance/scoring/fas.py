"""From a recording to a trial's status, times and Functional Ability Scale.

Poor tracking gets no score. The judge says whether the movement was the task, and the net rates it if so.
Where the mat was seen, the table decides instead whether the task was done, and when.
"""

import math
from dataclasses import replace

import numpy as np

from appliance.motion.analysis import FEATURE_VERSION, Analysis, analyse
from appliance.motion.assistance import was_helped
from appliance.motion.extent import Extent
from appliance.motion.hand_measures import measure_hand
from appliance.motion.head_on import why_untimed
from appliance.motion.quality import trim_to_visible
from appliance.motion.recording import FRAME_RATE_HZ, Recording
from appliance.protocol.summary import BEST_FAS, Status
from appliance.protocol.tasks import TIME_LIMIT_S, Arm, Task
from appliance.scoring.attempts import JudgedAttempt, find_attempts, judge_attempt
from appliance.scoring.completion.verdict import Seen, TableVerdict
from appliance.scoring.completion.watch import TableWatch, watch_recording
from appliance.scoring.judge import LEAST_CHANCE_FOR_GOOD_SCORE, Finding, Judgement, certain_judgement
from appliance.scoring.net import LOWEST_DONE_FAS, probabilities_if_done
from appliance.scoring.package import Model
from appliance.scoring.reasons import FINDINGS, MOST_REASONS, explain, explain_hand, why_no_score
from appliance.scoring.score import Attempt, Score, TimedBy

REST_BEFORE_GO_S = 0.5
# Nobody reacts faster, so an earlier onset was already under way at "go" and has no reaction time.
QUICKEST_REACTION_S = 0.05
DOUBTFUL_CONFIDENCE = 0.5
DOUBTFUL_QUALITY = 0.5
# A file says that a person was unable only if the arm was tracked at least this well.
CLEAR_QUALITY = 0.8
_GOOD_FAS = 4
_QUICKEST_MOVEMENT_S = 0.1
# The skeleton and the table agree on the end within the larger of these.
_SAME_END_S = 0.25
_SAME_END_SHARE = 0.15
# The table shows what became of the props, but not whether the tested arm itself did the work.
_NOT_THE_ARMS_WORK = (Finding.OTHER_ARM, Finding.LEAN)
_FROM_FILE = Attempt()


def analyse_attempt(recording: Recording, task: Task, arm: Arm, attempt: Attempt = _FROM_FILE) -> Analysis:
    """Analyse a trial, leaving out everything earlier than half a second before the go cue."""
    if attempt.go_s is not None:
        recording = recording.between(attempt.go_s - REST_BEFORE_GO_S, math.inf)
    return analyse(recording, task, arm)


def score_recording(model: Model, recording: Recording, task: Task, arm: Arm) -> list[Score]:
    """Score a file: one trial for each attempt in it, and always at least one."""
    analysis = analyse(trim_to_visible(recording, arm), task, arm)
    if not analysis.moved and len(analysis.recording) < len(recording):
        analysis = analyse(recording, task, arm)  # the arm may have moved while nobody was seen
    attempts = find_attempts(model.judge, analysis)
    scores = (_score_part_of_file(model, judged) for judged in attempts)
    return [_unless_head_on(model, score, analysis, _FROM_FILE) for score in scores]


def _score_part_of_file(model: Model, judged: JudgedAttempt) -> Score:
    analysis = judged.analysis
    watch = watch_recording(analysis.recording, analysis.task, analysis.arm, _FROM_FILE)
    return _with_table_notes(_score_with_table(model, judged, _FROM_FILE, watch.verdict), analysis, watch)


def score_trial(
    model: Model, recording: Recording, task: Task, arm: Arm, attempt: Attempt = _FROM_FILE
) -> Score:
    """Score a recording as one trial.

    Of several whole attempts the first counts, or the last if the kiosk counted more than one try.
    """
    analysis = analyse_attempt(recording, task, arm, attempt)
    watch = watch_recording(recording, task, arm, attempt)
    score = _with_table_notes(_score_whole_trial(model, analysis, attempt, watch.verdict), analysis, watch)
    return _unless_head_on(model, score, analysis, attempt)


def _unless_head_on(model: Model, score: Score, whole: Analysis, attempt: Attempt) -> Score:
    """Withhold the score of a reach that only a plain camera in front of it timed, if it may be too short."""
    if score.status is not Status.DONE or score.timed_by is TimedBy.TABLE or score.end_s is None:
        return score
    why = why_untimed(whole, score.end_s, may_be_trimmed=attempt.completed is not None)
    if why is None:
        return score
    remedy = "a depth camera" if whole.recording.table else "the mat"
    words = f"the reach came straight at a plain camera, and {why}; {remedy} or a side view would time it"
    return replace(_unscored(model, whole, words), table_doubt=score.table_doubt)


def _score_whole_trial(model: Model, analysis: Analysis, attempt: Attempt, table: TableVerdict) -> Score:
    if attempt.completed is False and not analysis.problem:
        if analysis.moved and analysis.extent is Extent.SURELY_MOVED:
            why = (
                table.why if table.seen is Seen.NOT_DONE else "the arm moved, but the task was not completed"
            )
            return _unable(model, analysis, attempt, 1, why)
        return _unable(model, analysis, attempt, 0, FINDINGS[Finding.STILL])
    if table.seen is Seen.DONE:
        return _score_with_table(model, judge_attempt(model.judge, analysis), attempt, table)
    attempts = find_attempts(model.judge, analysis)
    whole = [each for each in attempts if each.verdict.whole] or attempts[:1]
    return _score_with_table(model, whole[-1] if attempt.tries > 1 else whole[0], attempt, table)


def _score_with_table(model: Model, judged: JudgedAttempt, attempt: Attempt, table: TableVerdict) -> Score:
    """Score a movement, letting the table overrule the judge and stop the clock."""
    analysis = judged.analysis
    if table.seen is Seen.DONE and analysis.moved and judged.verdict.finding not in _NOT_THE_ARMS_WORK:
        judged = replace(judged, verdict=certain_judgement(Finding.WHOLE))
    score = _score(model, _lasting_until(judged, table.end_s), attempt, table.end_s)
    if table.seen is Seen.NOT_DONE and score.status is not Status.UNABLE and not analysis.problem:
        said = f"the task was taken for done, but {table.why}"
        return _unscored(model, analysis, said if attempt.completed else table.why)
    return score


def _lasting_until(judged: JudgedAttempt, end_s: float | None) -> JudgedAttempt:
    """Lengthen a movement that the table shows to have gone on, so that it is not rated as a quicker one.

    A skeleton without depth misses much of a reach towards the camera.
    """
    analysis = judged.analysis
    if end_s is None or analysis.end_s is None or not analysis.span or not analysis.track:
        return judged
    missed_s = end_s - analysis.end_s
    span = analysis.span
    if missed_s < max(_SAME_END_S, _SAME_END_SHARE * span.duration_s):
        return judged
    end = min(span.end + missed_s * FRAME_RATE_HZ, len(analysis.track) - 1)
    span = replace(span, end=end, goal=max(span.goal, round(end)), leaving=max(span.leaving, round(end)))
    return replace(judged, analysis=replace(analysis, span=span))


def _timed_by_table(score: Score, end_s: float | None, attempt: Attempt) -> Score:
    """Stop the clock at the table's end, unless the skeleton saw no movement before that."""
    if end_s is None or score.onset_s is None or end_s - score.onset_s < _QUICKEST_MOVEMENT_S:
        return score
    return replace(
        score,
        end_s=end_s,
        movement_time_s=end_s - score.onset_s,
        performance_time_s=None if attempt.go_s is None else end_s - min(attempt.go_s, score.onset_s),
        time_approximate=False,
        timed_by=TimedBy.TABLE,
    )


def _with_table_notes(score: Score, analysis: Analysis, watch: TableWatch) -> Score:
    """Add the table's doubt, the hand's measures, and any reason that those give. None moves the FAS."""
    if watch.verdict.seen is not Seen.NOT_DONE:
        score = replace(score, table_doubt=watch.verdict.why)
    track = analysis.recording.table
    if track is None or score.onset_s is None:
        return score
    if score.status is Status.DONE and score.end_s is not None:
        track = track.between(score.onset_s, score.end_s)
    end_s = score.end_s if score.timed_by is TimedBy.TABLE else None
    hand = measure_hand(track, analysis.task, analysis.arm, score.onset_s, watch.moved_s, end_s)
    reasons = (*score.reasons[:1], *explain_hand(hand, analysis.task), *score.reasons[1:])
    return replace(score, hand=hand, reasons=reasons[:MOST_REASONS])


def _score(model: Model, judged: JudgedAttempt, attempt: Attempt, table_end_s: float | None) -> Score:
    analysis = judged.analysis
    verdict = judged.verdict
    if analysis.problem:
        return _unscored(model, analysis, analysis.problem)
    if not verdict.whole:
        return _score_incomplete(model, analysis, verdict, attempt)
    score = _with_times(_with_features(model, analysis, Status.DONE), analysis, attempt)
    score = _timed_by_table(score, table_end_s, attempt)
    if (score.outcome.time_s or 0) > TIME_LIMIT_S:
        return _unable(model, analysis, attempt, 1, f"the task took more than {TIME_LIMIT_S:.0f} s")
    score = _with_estimated_fas(score, model, analysis)
    if (score.fas or 0) >= _GOOD_FAS and verdict.chance < LEAST_CHANCE_FOR_GOOD_SCORE:
        return _unscored(model, analysis, why_no_score(verdict.doubt, said_done=bool(attempt.completed)))
    if (score.fas or 0) >= _GOOD_FAS and attempt.looked_short:
        return _unscored(model, analysis, why_no_score(Finding.SHORT, said_done=True))
    attempt = _with_observed_tries_and_help(attempt, judged)
    if attempt.capped:
        why = "the other arm helped" if attempt.helped else f"it took {attempt.tries} tries"
        return replace(_with_fixed_fas(score, LOWEST_DONE_FAS), reasons=(why, *score.reasons)[:MOST_REASONS])
    return score


def _score_incomplete(model: Model, analysis: Analysis, verdict: Judgement, attempt: Attempt) -> Score:
    """Score a movement that the judge did not find whole: unable if that is clear, or else no score.

    If the person said that it was done, either they or the sensor is wrong, so there is no score.
    """
    if not attempt.completed:
        if verdict.finding is Finding.STILL:
            return _unable(model, analysis, attempt, 0, FINDINGS[Finding.STILL])
        clear = analysis.quality >= CLEAR_QUALITY and analysis.recording.sensor.has_depth
        if clear and verdict.surely_unfinished:
            return _unable(model, analysis, attempt, 1, FINDINGS[verdict.finding])
    return _unscored(model, analysis, why_no_score(verdict.finding, said_done=bool(attempt.completed)))


def _with_observed_tries_and_help(attempt: Attempt, judged: JudgedAttempt) -> Attempt:
    """Add the tries and the help that the skeleton shows, if the trial comes from a file.

    The kiosk counts tries and asks about help itself.
    """
    analysis = judged.analysis
    if attempt.completed is not None or analysis.onset_s is None or analysis.end_s is None:
        return attempt
    movement = analysis.recording.between(analysis.onset_s, analysis.end_s)
    helped = not analysis.task.two_handed and was_helped(movement, analysis.arm)
    return replace(attempt, tries=max(attempt.tries, judged.tries), helped=attempt.helped or helped)


def _unscored(model: Model, analysis: Analysis, why: str) -> Score:
    """Return a score with the status `NOT_TRACKED` and the reason for it."""
    return Score(
        task=analysis.task.number,
        arm=analysis.arm,
        status=Status.NOT_TRACKED,
        sensor=analysis.recording.sensor,
        model=model.name,
        feature_version=FEATURE_VERSION,
        tracking_quality=round(analysis.quality, 3),
        reasons=(why,),
    )


def _with_features(model: Model, analysis: Analysis, status: Status) -> Score:
    """Return a score that holds the movement's features, but no FAS or duration yet."""
    return replace(
        _unscored(model, analysis, ""),
        status=status,
        onset_s=analysis.onset_s,
        end_s=analysis.end_s,
        features={name: None if math.isnan(value) else value for name, value in analysis.features.items()},
    )


def _with_fixed_fas(score: Score, fas: int) -> Score:
    """Give a score a FAS that a rule decided, with full confidence."""
    certain = tuple(float(other == fas) for other in range(BEST_FAS + 1))
    return replace(score, fas=fas, probabilities=certain, confidence=1.0)


def _unable(model: Model, analysis: Analysis, attempt: Attempt, fas: int, why: str) -> Score:
    return replace(
        _with_fixed_fas(_with_features(model, analysis, Status.UNABLE), fas),
        movement_time_s=TIME_LIMIT_S,
        performance_time_s=None if attempt.go_s is None else TIME_LIMIT_S,
        reasons=(why,),
    )


def _with_times(score: Score, analysis: Analysis, attempt: Attempt) -> Score:
    """Add the movement time and, if there was a go cue, the reaction and performance times."""
    movement_s = analysis.features["movement_time_s"]
    # Without depth, the part of a reach that comes towards the camera is hard to see.
    approximate = not analysis.task.seen or not score.sensor.has_depth
    score = replace(score, movement_time_s=movement_s, time_approximate=approximate)
    if attempt.go_s is None or analysis.onset_s is None:
        return score
    reaction_s = analysis.onset_s - attempt.go_s
    return replace(
        score,
        reaction_time_s=reaction_s if reaction_s >= QUICKEST_REACTION_S else None,
        performance_time_s=max(reaction_s, 0) + movement_s,
    )


def _with_estimated_fas(score: Score, model: Model, analysis: Analysis) -> Score:
    """Add the net's estimate of the FAS, its reasons, and any causes for review."""
    net = model.net_for(score.task)
    scores = net.inputs.standardise(net.inputs.pick([analysis.features]), np.array([score.task]))
    [logits] = net.logits(scores)
    probabilities = probabilities_if_done(logits)
    other_sensor = f"the model was made for {model.sensor} skeletons, and this is {score.sensor}"
    doubts = {
        other_sensor: model.sensor != score.sensor,
        "the movement is unlike any in training": net.inputs.novelty(scores)[0] > net.inputs.novel_beyond,
        "the movement looks unfinished": logits.argmax() < LOWEST_DONE_FAS,
        "the model is unsure": probabilities.max() < DOUBTFUL_CONFIDENCE,
        "the tracking was poor": analysis.quality < DOUBTFUL_QUALITY,
    }
    measures = analysis.features | {"movement_time_s": score.movement_time_s or math.nan}
    return replace(
        score,
        fas=int(probabilities.argmax()),
        probabilities=tuple(probabilities.tolist()),
        confidence=float(probabilities.max()),
        reasons=explain(measures, model.healthy.get(score.task, {})),
        review=tuple(doubt for doubt, holds in doubts.items() if holds),
    )
