"""The work behind `KEY/score`: the variants' scores, their page, and the gate."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import dagster as dg

from skynet_pipeline.display.forms import as_markdown
from skynet_pipeline.display.page import page_of
from skynet_pipeline.display.printable import PrintableScores
from skynet_pipeline.errors import DataError
from skynet_pipeline.orchestration import metadata
from skynet_pipeline.orchestration.specs import GATE, DatasetSetup
from skynet_pipeline.orchestration.variants import results_at
from skynet_pipeline.scoring.options import ScoreOptions, over_spec
from skynet_pipeline.scoring.out_of_date import why_out_of_date
from skynet_pipeline.scoring.score import score_results
from skynet_pipeline.scoring.scores import Gate, Scores
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.scoring import GateSettings, Requirement
from skynet_pipeline.store.pages import save_page
from skynet_pipeline.store.version import Version

_DECIMALS = 4
#: A smaller figure, such as a cost or a p-value, keeps two digits however small it is.
_SMALL = 0.001


def score_events(
    context: dg.AssetExecutionContext, setup: DatasetSetup, version: Version
) -> Iterator[Any]:
    key = setup.key("score")
    scores = _scores_or_reasons(context, setup.spec, version)
    if isinstance(scores, list):
        said = f"Version {version.number} is not scored. {' '.join(scores)}"
        context.log.warning(said)
        # The observation shows on the asset's page, which would else have only the last scores.
        context.log_event(dg.AssetObservation(key, metadata={"skipped": said}))
        return
    for warning in scores.warnings:
        context.log.warning(warning)
    if key in context.selected_asset_keys:
        page = page_of(version, scores)
        path = save_page(version, page.html, sha256(page.html.encode()).hexdigest())
        shown = _figures(scores, setup.spec) | {
            "summary": dg.MetadataValue.md(as_markdown(scores)),
            # A browser follows no link from a web page to a file. A click copies a path.
            "page": dg.MetadataValue.path(str(path)),
        }
        outcome = (scores.digest, scores.results, scores.comparisons, scores.measures, scores.gate)
        data_version = dg.DataVersion(sha256(repr(outcome).encode()).hexdigest())
        yield dg.MaterializeResult(asset_key=key, metadata=shown, data_version=data_version)
    # As with every check here, it runs even if the selection leaves it out.
    is_selected = dg.AssetCheckKey(key, GATE) in context.selected_asset_check_keys
    has_passed = scores.gate is None or scores.gate.passed
    yield (dg.AssetCheckResult if is_selected else dg.AssetCheckEvaluation)(
        asset_key=key,
        check_name=GATE,
        passed=has_passed,
        severity=dg.AssetCheckSeverity.ERROR,
        metadata={"message": dg.MetadataValue.text(_on_gate(scores.gate))},
    )
    if not has_passed:
        raise DataError(_on_gate(scores.gate))


def _scores_or_reasons(
    context: dg.AssetExecutionContext, spec: DatasetSpec, version: Version
) -> Scores | list[str]:
    """The reasons say which results have yet to be made. A fault in any of the others raises."""
    options = ScoreOptions(gate=over_spec(GateSettings(), spec))
    found: list[tuple[str, Any]] = []
    missing = []
    for name, location in spec.variants.items():
        results = results_at(context, location, version)
        if results is None:
            missing.append(f"The results of {name} have not been made yet ({location}).")
        else:
            found.append((name, results))

    def out_of_date() -> list[str]:
        reasons = (why_out_of_date(version, name, results, options) for name, results in found)
        return [reason for reason in reasons if reason]

    if missing:
        return missing + out_of_date()
    try:
        return score_results(version, found, options, spec, "dagster")
    except DataError:
        if reasons := out_of_date():
            return reasons
        raise


def _figures(scores: Scores, spec: DatasetSpec) -> metadata.Metadata:
    """There may be hundreds of classes, so only those that the gate names are plotted."""
    shown: metadata.Metadata = PrintableScores(**vars(scores)).metadata
    required = {Requirement.of(text).measure for text in spec.require}
    for measured in scores.measures:
        name = measured.measure.name
        if ":" not in name or name in required:
            for result, estimate in zip(scores.results, measured.estimates, strict=True):
                shown.setdefault(f"{name}_{result.variant}", estimate.mean)
    return {
        name: _rounded(value) if isinstance(value, float) else value
        for name, value in shown.items()
    }


def _rounded(figure: float) -> float:
    return float(f"{figure:.2g}") if abs(figure) < _SMALL else round(float(figure), _DECIMALS)


def _on_gate(gate: Gate | None) -> str:
    if gate is None:
        return "The spec sets no gate, so any score passes. Set `require` or `no_worse_than`."
    if gate.passed:
        return "The scores meet all that the spec asks of them."
    return "The gate fails: " + " ".join(gate.failures)
