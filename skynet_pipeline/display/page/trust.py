"""Whether a score on this version can be trusted, as a few short answers."""

from dataclasses import dataclass
from typing import Literal

from skynet_pipeline.checks.history import test_history
from skynet_pipeline.checks.leakage import AUDITS, artifact_leakage, paraphrases
from skynet_pipeline.display import sentences
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.scoring.caveats import NOT_AUDITED, not_held_out
from skynet_pipeline.scoring.scores import Comparison, Estimate, Scores
from skynet_pipeline.splits.precision import margin_of_error, on_repeats
from skynet_pipeline.store.last_run import leaked_pairs
from skynet_pipeline.wording import counted, shortened

#: A score that may be off by more than this share says little.
_WIDEST_USEFUL = 0.25
#: A score that unsure replies could raise by more than this share is not to be quoted alone.
_MOST_UNSURE = 0.05
_LABEL_CHECKS = ("conflicting_outputs", "suspect_labels", "blank_outputs")
_LONGEST_TEXT = 600
_RETIRED = "A case is retired, which takes it out of test for good, once tuning may have seen it."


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
    if scores:
        answers += filter(None, [_marks(scores), _coverage(subject, scores), _wear(scores)])
    others = [_labels(subject, scores), _repeats(subject), _precision(subject, scores)]
    answers += filter(None, others)
    answers.sort(key=lambda answer: answer.state != "warning")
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


def _marks(scores: Scores) -> Answer | None:
    said = " ".join([*sentences.on_marks(scores, str), *sentences.on_unanswered(scores, str)])
    if "person" in scores.marked_by:
        return Answer(
            "good", "A person checked the marks", f"The scores follow that person. {said}"
        )
    if sentences.is_unchecked(scores):
        text = "The scores came with the results. A judge can favour one variant, unnoticed."
        return Answer("warning", "No person has checked the judge", f"{text} {said}")
    if "rule" not in scores.marked_by:
        return None
    if unsure := sum(result.unsure for result in scores.results):
        decides = any(e.unclear_because == "marks" or e.could_reverse for e in scores.comparisons)
        is_many = any(e.at_best - e.mean > _MOST_UNSURE for e in scores.results)
        title = f"{counted(unsure, 'reply', 'replies')} may be marked too low"
        text = f"A rule marked the replies, and counts as wrong those that it cannot judge. {said}"
        return Answer("warning" if decides or is_many else "note", title, text)
    text = "A rule compared each reply with the expected answer. No person has checked it."
    return Answer("note", "The marks come from a rule", f"{text} {said}")


def _coverage(subject: Subject, scores: Scores) -> Answer | None:
    scored, every = scores.results[0].cases, subject.version.manifest.counts[scores.split]
    if scored == every:
        return None
    text = (
        f"Only {scored:,} of the {every:,} {scores.split} cases have a result from every variant. "
        "If the others are the harder ones, the scores are too high."
    )
    return Answer("warning", f"{counted(every - scored, 'case is', 'cases are')} not scored", text)


def _wear(scores: Scores) -> Answer | None:
    if doubt := sentences.on_wear(scores):
        return Answer("warning", "The test is worn", doubt)
    if (tried := scores.variants_tried) is None:
        return None
    text = "Among many that are tried on one test, some win by luck. "
    text += "No win here is in doubt for that reason." if scores.comparisons else "Tune on val."
    return Answer("note", f"{counted(tried, 'variant')} tried on this test", text)


def _labels(subject: Subject, scores: Scores | None) -> Answer | None:
    findings = [subject.checks[name] for name in _LABEL_CHECKS if name in subject.checks]
    faults = [finding.message for finding in findings if not finding.passed]
    suspects = scores.suspects.count if scores and scores.suspects else 0
    on_suspects = [sentences.on_suspects(suspects, scores.split)] if scores and suspects else []
    if faults or suspects:
        text = shortened(" ".join([*on_suspects, *faults]), _LONGEST_TEXT)
        return Answer("warning" if faults else "note", "Some expected answers may be wrong", text)
    if subject.version.manifest.cases.roles.output is None:
        return None
    text = "No input has two different answers, and no label looks misspelt."
    return Answer("good", "The expected answers agree", text)


def _repeats(subject: Subject) -> Answer | None:
    manifest = subject.version.manifest
    text = on_repeats(manifest.repeats_kept_out, manifest.counts["test"])
    return Answer("note", "Repeats are not tested on", text) if text else None


def _history(subject: Subject) -> Answer:
    if (finding := subject.checks.get(test_history.name)) is None:
        return Answer("note", "Earlier use is unknown", "This version has no record of it.")
    history = subject.version.history()
    if history.header.crossed_at_resplit:
        text = f"A prompt that was tuned before that may have seen test cases. {finding.message}"
        return Answer("note" if finding.passed else "warning", "The cases were split anew", text)
    lines = history.lines.filter("present")
    if retired := int((lines["retirements"] > 0).sum()):
        state: Literal["note", "warning"] = "note" if finding.passed else "warning"
        return Answer(state, f"{counted(retired, 'case')} retired", f"{_RETIRED} {finding.message}")
    if not finding.passed:
        return Answer("warning", "Earlier versions cast doubt on test", finding.message)
    return Answer(
        "good" if finding.is_certain else "note", "No case had to leave test", finding.message
    )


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
        spans += [scores.ranking.lead] if scores.ranking else []
        halves = [(e.high - e.low) / 2 for e in spans if e.high is not None and e.low is not None]
        if len(halves) < len(spans):
            return Answer("warning", "The precision is unknown", "The cases are too few or alike.")
        half = max(halves)
    size = f"{100 * half:.1f} points" if are_shares else f"{half:.3g}"
    if scores and scores.comparisons:
        title = f"Sees a difference of about {size}"
        text = f"A smaller gap between {scores.results[0].variant} and another variant"
        text += ", or between the best two," if len(scores.results) > 2 else ""
        text += (
            " could be luck. A point is one case in a hundred." if are_shares else " could be luck."
        )
    else:
        title = f"Good to about ±{size}"
        text = "A score on these cases can be that far from the true one by chance."
    if are_shares and half > _WIDEST_USEFUL:
        return Answer("warning", "Too few cases to be precise", f"{title}. {text}")
    return Answer("note", title, text)
