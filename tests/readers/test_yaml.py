import pytest

from skynet_pipeline.errors import DataError, LimitError
from skynet_pipeline.spec.recognising import is_spec_file
from tests.readers.tables import noted, read, rows


def rows_of(text, **keys):
    return rows(read(text, "a.yaml", **keys))


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *((text, text) for text in ("no", "On", "007", "1.10", "1e3", "0x1F", "1_000", "12:30")),
        *((text, text) for text in ("2026-01-02", ".inf", "True", "+5", "-0", "=")),
        ("17", 17),
        ("0.5", 0.5),
        ("true", True),
        ("'17'", "17"),
        ("!!str 17", "17"),
        ("~", None),
        ("|\n    a\n    b", "a\nb\n"),
    ],
)
def test_a_value_stays_as_typed(typed, value):
    assert rows_of(f"- q: x\n  a: {typed}\n")[1] == ["x", value]


@pytest.mark.parametrize(
    "text",
    [
        "- {q: x, a: 1}\n- {q: y, a: 1}",
        "name: set\nsource: a wiki\ncases:\n  - {q: x, a: 1}\n  - {q: y, a: 1}",
        "---\nq: x\na: 1\n---\nq: y\na: 1\n---\n",
        "- &first {q: x, a: 1}\n- <<: *first\n  q: y",
        "\ufeff- {q: x, a: 1}\r\n- {q: y, a: 1}\r\n",
    ],
)
def test_the_rows_are_found_in_each_layout_and_the_file_is_no_spec(project, text):
    assert rows_of(text) == [["q", "a"], ["x", 1], ["y", 1]]
    assert not is_spec_file(project.write("a.yaml", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a: !!python/object/apply:os.getcwd []", "line 1 has the tag"),
        ("- a: 1\n- a: !include b.yaml", "line 2 has the tag '!include'"),
        ("- a: 1\n  a: 2", "repeats the key 'a'"),
        ("- a: &loop [*loop]", "alias of nothing"),
        ("- a: {{name}}", "Quote a value that starts with {"),
        ("- a: b: c", "line 1 is not valid YAML"),
        ("# nothing", "it is empty"),
        ("prompts: [p]\nproviders: [e]\ntests: file://cases.csv", "Name that file as the source"),
    ],
)
def test_what_cannot_be_read_faithfully_is_refused(text, message):
    with pytest.raises(DataError, match=message):
        rows_of(text)


def test_neither_aliases_nor_depth_can_blow_a_file_up():
    levels = (f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 30))
    for text in ("k0: &k0 ha\n" + "\n".join(levels), "[" * 500):
        with pytest.raises(LimitError):
            rows_of(text)
    with pytest.raises(DataError, match="nest"):
        rows_of("[" * 100_000)


def test_promptfoos_tests_get_the_defaults_and_a_case_for_each_item_of_a_list():
    table = read(
        """
        defaultTest:
          vars: {tone: dry}
          assert: [{type: icontains, value: "{{ city }}"}]
        tests:
          - vars: {city: [Oslo, Lima]}
          - vars: {city: file://city.txt, tone: warm}
            options: {disableDefaultAsserts: true}
            assert: [{type: is-json}]
        """,
        "a.yaml",
    )
    assert rows(table) == [
        ["tone", "city", "assert"],
        ["dry", "Oslo", [{"type": "icontains", "value": "Oslo"}]],
        ["dry", "Lima", [{"type": "icontains", "value": "Lima"}]],
        ["warm", "file://city.txt", [{"type": "is-json"}]],
    ]
    assert "1 file:// address kept as text" in noted(table)


@pytest.mark.parametrize(
    "text",
    [
        "sorce: a.csv",
        "file: a.csv",
        "- source: a.csv",
        "source: a.csv\ncolums:\n  - {name: q, role: input}\n  - {name: a, role: output}",
        "source: a.csv\ncolumns:\n  - q: input\n  - a: output",
        "source:\n  - path: a.csv\n  - path: b.csv",
        "source: a.csv\nformats: [ap, jsonl, xlsx]",
        "source: [a.csv",
        "",
    ],
)
def test_a_spec_with_a_slip_gets_a_specs_error(project, text):
    project.cli("run", project.write("datasets/a.yaml", text), code=2)


def test_cases_may_lie_beside_their_spec_or_match_a_glob(project):
    cases = "".join(f"- {{question: w{n} x{n} y{n}, answer: '00{n}'}}\n" for n in range(9))
    project.write("datasets/cases.yaml", cases)
    project.spec("quiz", source="cases.yaml")
    assert project.run()["dataset"] == "quiz"
    assert project.cases("datasets/c*.yaml")[7]["expected"] == {"answer": "007"}


def test_a_long_spec_is_told_from_long_cases(project):
    columns = "".join(f"  column_{n}: skip\n" for n in range(2_000))
    assert is_spec_file(project.write("a.yaml", f"columns:\n{columns}source: a.csv"))
    long_text = '"' + "word\n    " * 5_000 + '"'
    preamble = "prompts: |\n" + "  word\n" * 5_000 + "tests: [{vars: {q: x}}]"
    for text in (preamble, "- {q: x, a: y}\n" * 2_000, f"cases:\n  - q: {long_text}\n    a: y"):
        assert not is_spec_file(project.write("a.yaml", text))
