"""Messages, in the words of the command line, Python and Dagster."""

import pickle

import pytest

from skynet_pipeline.checks.finding import Finding, failed
from skynet_pipeline.errors import DataError
from skynet_pipeline.messages import asks_for_switch, worded
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.wording import argument, command, listed, quotation, setting, spec_key, switch

SAVED = {"name": "a", "passed": False, "blocking": False, "count": 1}


def wordings(text):
    return [worded(text, reader) for reader in ("command", "python", "dagster")]


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        (switch("accept"), ["--accept", "`accept=True`", "`accept: true` in the Launchpad"]),
        (argument("id_column"), ["--id-column", "`id_column=`", "--id-column"]),
        (argument("split", "val"), ["--split val", "`split='val'`", "--split val"]),
        (spec_key("stable", False), ["`stable: false`", "`stable=False`", "`stable: false`"]),
        (setting("sheet", where=""), ["`sheet` (--sheet)", "`sheet`", "`sheet`"]),
        (
            setting("leakage", "warn"),
            [
                "`leakage: warn` in the spec (--leakage warn)",
                "`leakage='warn'`",
                "`leakage: warn` in the spec",
            ],
        ),
        (command("library"), ["`library`", "`skynet-pipeline library`", "`library`"]),
    ],
)
def test_advice_keeps_its_wordings_in_an_error_and_in_a_saved_finding(advice, expected):
    typed = "'use --accept in the spec' {0} (--x)"
    with pytest.raises(DataError) as caught, errors_prefixed_with("a.csv"):
        raise DataError(f"{typed}: " + advice + ".")
    finding = failed(pickle.loads(pickle.dumps(caught.value)).message)
    saved = Finding.model_validate_json(finding.model_dump_json())
    assert wordings(saved.said) == [f"a.csv: {typed}: {each}." for each in expected]
    assert str(caught.value) == saved.message == f"a.csv: {typed}: {expected[0]}."
    assert saved == finding


def test_a_finding_that_was_saved_as_text_reads_the_same_everywhere():
    saved = Finding(**SAVED, message="Add cases.")
    assert not {"wordings", "parts"} & set(saved.model_dump())
    assert wordings(saved.said) == ["Add cases."] * 3


def test_a_finding_that_was_saved_in_each_wording_keeps_them():
    saved = Finding(**SAVED, message="Pass --x.", wordings={"python": "Pass `x=`."})
    assert wordings(saved.said) == ["Pass --x.", "Pass `x=`.", "Pass --x."]


@pytest.mark.parametrize("as_text", [str, "{}".format, lambda text: listed([text]), " ".join])
def test_a_message_cannot_become_text_and_lose_its_fields(as_text):
    with pytest.raises(TypeError):
        as_text("Run with " + switch("accept"))


def test_a_cell_that_looks_like_a_switch_asks_for_none():
    assert asks_for_switch("Run with " + switch("retire", "accept"), "accept")
    assert not asks_for_switch("It says `accept: true`. " + switch("retire"), "accept")


def test_a_quotation_is_hidden_until_it_is_known_to_be_safe():
    assert str(DataError("It says " + quotation("secret") + ".")) == "It says (not shown)."
