"""The scores as Python gives them: the data, and the ways to show it."""

from typing import Any

from skynet_pipeline.display.decision import decision_of
from skynet_pipeline.display.forms import as_html, as_lines
from skynet_pipeline.scoring.scores import Scores


class PrintableScores(Scores):
    """Printed, it is the command's report. A notebook shows it as tables."""

    def __repr__(self) -> str:
        lines = (text for text, _ in as_lines(self))
        return "\n".join([*lines, *(f"warning {warning}" for warning in self.warnings)])

    def _repr_html_(self) -> str:
        return as_html(self)

    @property
    def verdict(self) -> str:
        """What the scores show and which variant to use, in plain sentences."""
        return decision_of(self).headline

    @property
    def metadata(self) -> dict[str, float | int | str]:
        """For a Dagster asset, which plots comparison number.

        A variant's keys end in its name. Without names, a later variant's end in its number.
        """
        shown: dict[str, float | int | str | None] = {
            "verdict": self.verdict,
            "version": self.version,
            "digest": self.digest,
            "split": self.split,
            "cases": self.results[0].cases,
            "grader": self.grader,
            "selected": self.selected,
            "score_of_commonest_answer": self.baseline.mean if self.baseline else None,
            "warnings": " ".join(self.warnings) or None,
        }
        for number, result in enumerate(self.results, 1):
            figures: dict[str, Any] = {
                "score": result.mean,
                "score_low": result.low,
                "score_high": result.high,
            }
            for comparison in self.comparisons:
                if (comparison.variant, comparison.file) == (result.variant, result.file):
                    figures |= {"difference": comparison.difference, "p_value": comparison.p_value}
                    figures |= {
                        "difference_low": comparison.low,
                        "difference_high": comparison.high,
                    }
                    figures["verdict"] = comparison.verdict
            is_named = result.variant != result.file
            suffix = f"_{result.variant if is_named else number}" if is_named or number > 1 else ""
            shown |= {
                key + suffix: value for key, value in figures.items() if key + suffix != "verdict"
            }
        return {key: value for key, value in shown.items() if value is not None}
