"""What a learner calls: check, hint, solution and progress."""

from collections.abc import Callable

from IPython.display import display

from hadooplab.checks.cells import exercise_id as marked_as
from hadooplab.checks.verdict import Status, Verdict, block
from hadooplab.course.lesson import Exercise
from hadooplab.grading import progress as saved_progress
from hadooplab.grading.practice import check_exercise
from hadooplab.grading.tally import as_metadata
from hadooplab.notebook import render
from hadooplab.notebook.session import ASK_FOR_ID, Session, current
from hadooplab.sandbox.errors import LabError

LABELS = {
    "passed": "✔ Passed",
    "failed": "✘ Not yet",
    "not_attempted": "○ Not attempted",
    "not_graded": "! Not graded",
    "needs_review": "? For your teacher to mark",
}
_EXAM_LABELS = LABELS | {"needs_review": "● Answer in place"}
_SLOW_KINDS = ("job",)


class CheckFailed(LabError):
    """Fails a batch run."""


def check(exercise_id: str) -> None:
    """Run your answer on data that you have not seen, and say how it did."""
    session = current()
    exercise = session.exercise(exercise_id)
    waiting = render.note("not_attempted", "Checking…", "")
    if exercise.kind.label in _SLOW_KINDS:
        waiting = render.note("not_attempted", "Checking…", "Your job is running on YARN.")
    output = display(waiting, raw=True, display_id=True)
    cells = list(session.cells.values())
    verdict = check_exercise(session.lesson, exercise_id, cells, session.seed)
    message = verdict.message
    if verdict.status == "not_attempted" and session.runner == "person":
        if exercise_id in map(marked_as, cells):
            message += " Write your answer, run its cell, and then run this one."
        else:
            message = (
                f"Run the answer cell first. It must keep the comment `exercise: {exercise_id}`."
            )
    passed = verdict.status != "failed"
    if session.net and (restored := session.net.after_verdict(exercise_id, passed=passed)):
        names = [str(name) for name in restored]
        message += "\n\n" + block(
            "So that you can try again, what your cell removed is back:", names
        )
    if session.lacks_id:
        message += f"\n\n{ASK_FOR_ID}"
    note = render.note(verdict.status, f"{_labels(session)[verdict.status]}.", message)
    output.update(note, raw=True, metadata=as_metadata(verdict))
    if session.lesson.is_exam:
        return
    if session.runner == "person":
        # After a restart nothing has run yet, and that must not wipe out an earlier pass.
        if verdict.status in ("passed", "failed"):
            saved_progress.update(session.lesson.id, {verdict.id: verdict.status})
        _offer_help(session, exercise, verdict)
    else:
        session.batch_statuses[exercise_id] = verdict.status
        if not verdict.settled:
            _fail_batch(session, verdict)


def hint(exercise_id: str) -> None:
    """Show one more hint than last time."""
    session = current()
    exercise = session.exercise(exercise_id)
    if session.lesson.is_exam:
        render.show_note("hint", "No hints.", "This is an exam.")
        return
    display(_hints(session, exercise), raw=True)
    if session.runner == "person" and session.hints_shown[exercise.id] < len(exercise.hints):
        more = {"Another hint": lambda: _hints(session, exercise)["text/html"]}
        render.offer(more, "Run this cell again for another hint.")


def solution(exercise_id: str, *, confirm: bool = False) -> None:
    """Show the model answer. If you have not passed yet, it asks first."""
    session = current()
    exercise = session.exercise(exercise_id)
    if session.lesson.released:
        render.show_note("hint", "Not in this hand-out.", "Your teacher keeps the model answer.")
        return
    if confirm or session.statuses().get(exercise.id) == "passed":
        display(_model(exercise), raw=True)
        return
    call = f'solution("{exercise.id}", confirm=True)'
    question = f'You have not passed this one yet. Would `hint("{exercise.id}")` be enough?'
    render.show_note("hint", "Sure?", question)
    if session.runner == "person":
        show = {"Show the model answer": lambda: _model(exercise)["text/html"]}
        render.offer(show, f"To see it anyway: {call}")


def progress() -> None:
    """Show the latest verdict on each of this lesson's exercises."""
    session = current()
    statuses = _in_place(session) if session.lesson.is_exam else session.statuses()
    rows = [
        (name, statuses.get(name, "not_attempted"), exercise.kind.points)
        for name, exercise in session.lesson.exercises.items()
        if exercise.kind.is_possible_here()
    ]
    earned = sum(points for _, status, points in rows if status == "passed")
    possible = sum(points for _, _, points in rows)
    score = f"{earned:g} of {possible:g} points"
    if session.lesson.is_exam:
        earned, possible = sum(status == "needs_review" for _, status, _ in rows), len(rows)
        score = f"{earned} of {possible} answers in place"
    labels = _labels(session)
    lines = (
        f"{labels[status]:<16} {name}{'' if points else ' (optional)'}"
        for name, status, points in rows
    )
    text = "\n".join([score, *lines])
    render.show(
        "progress", text, rows=rows, labels=labels, score=score, earned=earned, possible=possible
    )


def _labels(session: Session) -> dict[str, str]:
    return _EXAM_LABELS if session.lesson.is_exam else LABELS


def _in_place(session: Session) -> dict[str, Status]:
    lesson, cells = session.lesson, list(session.cells.values())
    return {n: check_exercise(lesson, n, cells, session.seed).status for n in lesson.exercises}


def _offer_help(session: Session, exercise: Exercise, verdict: Verdict) -> None:
    actions: dict[str, Callable[[], str]]
    if verdict.status == "passed":
        if session.lesson.released:
            return
        actions = {"Compare with the model answer": lambda: _model(exercise)["text/html"]}
        render.offer(actions, f'To compare with the model answer: solution("{exercise.id}")')
    elif verdict.status != "not_graded":
        actions = {"Hint": lambda: _hints(session, exercise)["text/html"]}
        render.offer(actions, f'For a hint: hint("{exercise.id}")')


def _hints(session: Session, exercise: Exercise) -> dict[str, str]:
    total = len(exercise.hints)
    shown = session.hints_shown[exercise.id] = min(
        session.hints_shown.get(exercise.id, 0) + 1, total
    )
    steps = [f"{n}. {text}" for n, text in enumerate(exercise.hints[:shown], 1)]
    if shown == total and not session.lesson.released:
        steps.append(f'Still stuck? Run `solution("{exercise.id}")` in a new cell.')
    return render.note("hint", f"Hint {shown} of {total}.", "\n\n".join(steps))


def _model(exercise: Exercise) -> dict[str, str]:
    return render.note("hint", "Model answer.", f"{exercise.why}\n\n````\n{exercise.model}\n````")


def _fail_batch(session: Session, verdict: Verdict) -> None:
    failure = CheckFailed(f"{verdict.id}: {verdict.status.replace('_', ' ')}. {verdict.message}")
    if session.runner == "nbval":
        raise failure
    # An error output without an exception: papermill goes on, and fails once it has run it all.
    session.shell.showtraceback((CheckFailed, failure, None))
