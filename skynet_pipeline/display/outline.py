"""One outline of the scores. The terminal, Markdown and a notebook each set it in their own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skynet_pipeline.display import sentences
from skynet_pipeline.display.decision import decision_of
from skynet_pipeline.display.sentences import Quote
from skynet_pipeline.scoring.scores import Estimate, Part, Scores
from skynet_pipeline.wording import shortened

_MOST_PARTS, _LONGEST_VALUE = 10, 30


@dataclass(frozen=True)
class Heading:
    name: str
    scope: str


@dataclass(frozen=True)
class Statement:
    """A conclusion, and the sentences that support it."""

    conclusion: str
    support: Sequence[str] = ()


class Headline(Statement):
    """The decision."""


@dataclass(frozen=True)
class Remark:
    text: str


@dataclass(frozen=True)
class Estimates:
    title: str
    rows: Sequence[tuple[str, Estimate]]


@dataclass(frozen=True)
class Examples:
    """Answers and replies. They are left out of whatever is saved or posted."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Statement | Remark | Estimates | Examples


def outline_of(scores: Scores, quote: Quote) -> Iterator[Block]:
    """Every text of the user's goes through `quote`, apart from those in `Examples`."""
    yield Heading(quote(f"{scores.dataset}@{scores.version}"), sentences.scope(scores, quote))
    yield Estimates("results", _variants(scores, quote))
    yield from map(Remark, sentences.on_unanswered(scores, quote))
    yield from map(Remark, sentences.on_marks(scores, quote))
    yield from _verdict(scores, quote)
    if wear := sentences.on_wear(scores, quote):
        yield Statement(wear)
    yield from _breakdown(scores, quote)
    yield from _suspects(scores)


def _verdict(scores: Scores, quote: Quote) -> Iterator[Block]:
    decision = decision_of(scores, quote)
    has_two = len(scores.results) == 2 and not scores.mismatches
    support = _support(scores, 0, quote) if has_two else []
    if scores.ranking and not has_two:
        lead = scores.ranking.lead
        support = [sentences.on_comparison(lead, quote), *sentences.evidence(scores, lead)]
    support += filter(None, [sentences.on_selection(scores, quote), decision.next_step])
    yield Headline(decision.headline, support)
    for mismatch in scores.mismatches:
        yield Examples(("expected", "given"), [(mismatch.expected, mismatch.given)])
    for at, comparison in enumerate(() if has_two else scores.comparisons):
        if comparison.unclear_because != "mismatch":
            yield Statement(sentences.on_comparison(comparison, quote), _support(scores, at, quote))


def _support(scores: Scores, at: int, quote: Quote) -> list[str]:
    evidence = sentences.evidence(scores, scores.comparisons[at])
    return evidence + sentences.on_other_measures(scores, at, quote)


def _variants(scores: Scores, quote: Quote) -> list[tuple[str, Estimate]]:
    rows: list[tuple[str, Estimate]] = []
    for result in scores.results:
        rows.append((quote(result.variant), result))
        if result.without_leaks:
            rows.append((f"{quote(result.variant)} without leaks", result.without_leaks))
    if baseline := scores.baseline:
        rows.append((f"always {quote(_short(baseline.answer))}", baseline))
    return rows


def _breakdown(scores: Scores, quote: Quote) -> Iterator[Block]:
    """Only the last variant's. Beside a comparison, those of all would bury the answer."""
    result = scores.results[-1]
    if result.by:
        owner = f"{quote(result.variant)}, " if scores.results[1:] else ""
        rows = [(_name_of(part, quote), part) for part in result.by[:_MOST_PARTS]]
        yield Estimates(f"{owner}worst first", rows)
    if len(result.by) > _MOST_PARTS:
        yield Remark(f"and {len(result.by) - _MOST_PARTS:,} more")
    if result.confusions:
        pairs = [
            (_short(confusion.expected), _short(confusion.predicted), f"{confusion.count:,}")
            for confusion in result.confusions
        ]
        yield Examples(("expected", "predicted", "times"), pairs)


def _suspects(scores: Scores) -> Iterator[Block]:
    if scores.suspects is None:
        return
    if scores.suspects.count:
        yield Statement(sentences.on_suspects(scores.suspects.count, scores.split))
    if shown := scores.suspects.shown[:_MOST_PARTS]:
        header = (f"may be mislabelled, in {scores.suspects.shown_split}", "label", "every variant")
        rows = [(case.place, _short(case.expected), _short(case.answer)) for case in shown]
        yield Examples(header, rows)


def _name_of(part: Part, quote: Quote) -> str:
    name = quote(_short(part.value))
    return f"{name} (small)" if part.small else name


def _short(value: str) -> str:
    return shortened(value, _LONGEST_VALUE) if value.strip() else "(blank)"
