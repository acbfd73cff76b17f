import pytest

from skynet_pipeline.errors import SpecError
from skynet_pipeline.names import file_stem, slug
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import read_spec


def spec_of(project, text):
    return read_spec(project.write("datasets/Мои кейсы.yaml", f"source: a.csv\n{text}"))


def test_only_the_source_is_required(project):
    spec = spec_of(project, "")
    assert (spec.name, spec.key, spec.exports) == ("Мои кейсы", "moi_keysy", ("ap",))
    assert spec.source == (str(project.folder / "datasets" / "a.csv"),)


def test_yaml_does_not_retype_names(project):
    spec = spec_of(
        project, "name: 007\nsheet: 1.10\nleakage: off\ncolumns: {no: input, 2024: output}"
    )
    assert (spec.name, spec.sheet, spec.leakage) == ("007", "1.10", "off")
    assert list(spec.columns) == ["no", "2024"]


def test_a_column_may_be_named_like_a_role(project):
    spec = spec_of(project, "columns: {input: Output, output: {role: input}}")
    assert [column.role for column in spec.columns.values()] == ["output", "input"]


def test_channel_params_keep_their_types(project):
    spec = spec_of(project, "ap: {channel_params: {plan: gold, seats: 3, vip: true}}")
    assert spec.ap.channel_params == {"plan": "gold", "seats": 3, "vip": True}


def test_the_defaults_are_the_safe_ones():
    spec = DatasetSpec(source="a.csv")
    assert (spec.stable, spec.lock, spec.leakage) == (True, True, "prevent")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stratify: label", "unknown key 'stratify'. Did you mean 'stratify_by'"),
        ("group_name: evals", r"Did you mean 'group_name' under `dagster`\?$"),
        ("group: evals", "Did you mean 'group_by' or 'group_name' under `dagster`"),
        ("owner: a@b.org", r"Did you mean 'owners' under `dagster`\?$"),
        ("test_size: 0.2", "unknown key 'test_size'. Remove it"),
        ("description: Tickets", "unknown key 'description'. Remove it"),
        ("dagster: {kinds: [csv]}", "The keys here are key_prefix, group_name, owners, tags"),
        ("dagster: {key_prefix: my team}", "dagster.key_prefix: 'my team' may have only"),
        ('columns: {"\\ude00": input}', "'columns' has half of a character"),
        ("ap: {qestion: q}", "ap: unknown key 'qestion'. Did you mean 'question'"),
        ("fractions: {train: 0.8, val: 0.1, test: 0.2}", "The split fractions must sum to 1."),
        ("fractions: {train: 0.72, val: 0.14, test: 0.14}", "steps of 0.05"),
        ("fractions: {train: 1.5, val: -0.5}", "between 0 and 1"),
        ("fractions: nan/0/0", "between 0 and 1"),
        ("fractions: 0.5/0.5", "three fractions"),
        ("min_pairs: 1", "min_pairs: .*2"),
        ("seed: -1", "seed"),
        ("columns: {a: label}", "columns.a.role: .*'input'"),
        ("columns: {input: question}", "each column and then its role"),
        ("columns: {Input: [a, b], c: output}", "each column and then its role"),
        ("columns: [a, b]", "each column and then its role"),
        ("columns: {a: input, A: output}", "same column"),
        ("columns:\n  a: input\n  a: output", "line 4 repeats the key 'a'"),
        ("exports: [pdf]", "'jsonl'"),
        ("key: my-key", "key"),
        ("timezone: Mars/Olympus", "no time zone"),
        ("encoding: klingon", "no encoding"),
        ("separator: '::'", "one character"),
        ("test_source: s3://me:hunter2@bucket/a.csv", "credentials"),
        ("test_source: https://example.invalid/a.csv", "web addresses"),
        ("columns: [", "not valid YAML.*line"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_file_and_cause(project, text, cause):
    with pytest.raises(SpecError, match=f"кейсы.yaml: .*{cause}") as refusal:
        spec_of(project, text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "name", ["../../etc/passwd", "CON", "..", "a\nb:*?", "-rf", "я" * 400, "\u200b"]
)
def test_any_name_gives_a_safe_key_and_file_name(tmp_path, name):
    DatasetSpec(source="a.csv", key=slug(name))
    path = tmp_path / f"{file_stem(name)}-train-001.json"
    path.touch()
    assert list(tmp_path.iterdir()) == [path]
    assert path.name[0] not in ".-"


@pytest.mark.parametrize(
    "text", ["ap: {channel_params: {day: 2024-02-30}}", "header_row: 99999999999"]
)
def test_a_value_out_of_range_is_an_error_of_the_spec(project, text):
    with pytest.raises(SpecError, match="Мои кейсы"):
        spec_of(project, text)
