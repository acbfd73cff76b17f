"""Whether a score on this version can be trusted, as a few short answers."""

from dataclasses import dataclass
from typing import Literal

from skynet_pipeline.checks.history import test_history
from skynet_pipeline.checks.leakage import AUDITS, artifact_leakage, paraphrases
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.scoring.caveats import NOT_AUDITED, not_held_out
from skynet_pipeline.scoring.scores import Comparison, Estimate, Scores
from skynet_pipeline.splits.precision import margin_of_error, on_repeats
from skynet_pipeline.store.last_run import leaked_pairs
from skynet_pipeline.wording import counted

#: A score that may be off by more than this share says little.
_WIDEST_USEFUL = 0.25


@dataclass(frozen=True)
class Answer:
    state: Literal["good", "warning", "note"]
    title: str
    text: str


@dataclass(frozen=True)
class Trust:
    answers: list[Answer]
    #: The warnings of the scores that no answer repeats.
    warnings: list[str]

    @property
    def faults(self) -> list[Answer]:
        return [each for each in self.answers if each.state == "warning"]


def trust_in(subject: Subject, scores: Scores | None) -> Trust:
    answers = [_held_out(subject, scores)]
    if subject.version.sizes.held_out:
        answers += [_leaks(subject), _history(subject)]
    answers += filter(None, [_repeats(subject), _precision(subject, scores)])
    said, warnings = {each.text for each in answers}, scores.warnings if scores else []
    return Trust(answers, [each for each in warnings if each not in said])


def _held_out(subject: Subject, scores: Scores | None) -> Answer:
    sizes = subject.version.sizes
    if (split := scores.split if scores else sizes.reports_on) != "test":
        return Answer("warning", "Not held out", not_held_out(split))
    cases = counted(sizes.counts["test"], "test case is", "test cases are")
    text = f"{cases} kept apart from those that a prompt is tuned and chosen on."
    return Answer("good", "Held out", text)


def _leaks(subject: Subject) -> Answer:
    if subject.visibility.spec.leakage == "off":
        return Answer("warning", "Leaks were not looked for", NOT_AUDITED)
    audits = [subject.checks[each.name] for each in AUDITS if each.name in subject.checks]
    faults = " ".join(each.message for each in audits if not each.passed)
    if leaked := leaked_pairs(subject.version)["test_row"].n_unique():
        return Answer("warning", counted(leaked, "test case leaks", "test cases leak"), faults)
    if faults:
        return Answer("warning", "The search for leaks is incomplete", faults)
    is_on = {
        artifact_leakage.name: subject.visibility.spec.artifact,
        paraphrases.name: subject.visibility.spec.paraphrases,
    }
    found = (each.message for each in audits if is_on.get(each.name, True))
    return Answer("good", "No leak found", " ".join(found))


def _repeats(subject: Subject) -> Answer | None:
    manifest = subject.version.manifest
    text = on_repeats(manifest.repeats_kept_out, manifest.counts["test"])
    return Answer("note", "Repeats are not tested on", text) if text else None


def _history(subject: Subject) -> Answer:
    if (finding := subject.checks.get(test_history.name)) is None:
        return Answer("note", "Earlier use is unknown", "This version has no record of it.")
    history = subject.version.history()
    if history.header.crossed_at_resplit and finding.passed:
        return Answer("note", "The cases were split anew", finding.message)
    lines = history.lines.filter("present")
    if retired := int((lines["retirements"] > 0).sum()):
        state: Literal["note", "warning"] = "note" if finding.passed else "warning"
        return Answer(state, f"{counted(retired, 'case')} retired", finding.message)
    if not finding.passed:
        return Answer("warning", "Earlier versions cast doubt on test", finding.message)
    return Answer("good" if finding.is_certain else "note", "Nothing was retired", finding.message)


def _precision(subject: Subject, scores: Scores | None) -> Answer | None:
    are_shares = scores is None or scores.are_shares
    if scores is None:
        version, rerun = subject.version, subject.last_run.rerun
        saved = rerun.margin_of_error if rerun else None
        if not (
            half := saved
            or margin_of_error(version.splits(), subject.visibility.spec, version.table)
        ):
            return None
    else:
        spans: list[Comparison | Estimate] = [*(scores.comparisons or scores.results)]
        halves = [(e.high - e.low) / 2 for e in spans if e.high is not None and e.low is not None]
        if len(halves) < len(spans):
            return Answer("warning", "The precision is unknown", "The cases are too few or alike.")
        half = max(halves)
    size = f"{100 * half:.1f} points" if are_shares else f"{half:.3g}"
    if scores and scores.comparisons:
        title = f"Sees a difference of about {size}"
        text = "A smaller gap between these variants could be chance."
    else:
        title = f"Good to about ±{size}"
        text = "A score on these cases can be that far from the true one by chance."
    if are_shares and half > _WIDEST_USEFUL:
        return Answer("warning", "Too few cases to be precise", f"{title}. {text}")
    return Answer("note", title, text)
