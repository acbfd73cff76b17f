"""Splitting by time, judged by plain Python's dates."""

from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest

from skynet_pipeline import load
from skynet_pipeline.splits.timeline import Timeline
from tests.history.team import SPLITS, Checkout
from tests.project import check, sentence

START = datetime(2026, 3, 1, tzinfo=UTC)
COLUMNS = {"text": "input", "label": "output"}


def row(number, day, **more):
    time = (START + timedelta(days=day)).isoformat()
    return {"text": sentence(number), "label": "abc"[number % 3], "ts": time, "user": ""} | more


def days(first, last, each=4):
    return [row(100 * day + n, day) for day in range(first, last + 1) for n in range(each)]


def expected(rows, test=3, val=3):
    times = [datetime.fromisoformat(each["ts"]) for each in rows]
    ages = [(max(times) - each) / timedelta(days=1) for each in times]
    return ["test" if age < test else "val" if age < test + val else "train" for age in ages]


class Traces(Checkout):
    def configure(self, **keys):
        usual = {"columns": COLUMNS, "time_column": "ts", "windows": {"test": "3d", "val": "3d"}}
        super().configure(**usual | keys)

    def preview(self, *args, **options):
        return super().preview("datasets/d.yaml", *args, **options)

    def after(self, rows, *flags):
        """The split of each row, after a run that publishes with no warning on its history."""
        self.save(rows)
        report = self.run(*flags)
        assert flags or (check(report, "test_history")["passed"] and not report["retired"])
        return self.splits()

    def stopped_by(self, rows):
        self.save(rows)
        return self.run(code=1)["error"]


@pytest.fixture
def traces(project):
    return Traces.new(project.folder / "ours", days(0, 9))


def test_cases_age_with_no_flag_while_the_source_drops_its_oldest_days(traces):
    # The third run has no new rows, and the last two follow missed runs and a pause.
    for first, last in [(0, 7), (1, 8), (1, 8), (2, 8), (2, 9), (7, 14), (30, 37)]:
        rows = days(first, last)
        assert traces.after(rows) == expected(rows)
        traces.assert_quiet()


def test_the_summary_and_the_library_give_each_period(traces):
    spans = {"train": ("01", "04"), "val": ("05", "07"), "test": ("08", "10")}
    periods = {
        name: {"first": f"2026-03-{a}T00:00:00Z", "last": f"2026-03-{b}T00:00:00Z"}
        for name, (a, b) in spans.items()
    }
    assert traces.preview()["periods"] == traces.run()["periods"] == periods
    assert traces.lines("library", "show", "d", "--json")[0]["periods"] == periods
    assert "test 2026-03-08 to 2026-03-10" in traces.cli("run").stdout


def test_a_dataset_with_no_time_column_stores_nothing_of_time(traces):
    traces.configure(time_column=None, windows=None)
    assert traces.run()["periods"] == {}
    (history,) = traces.store.rglob("history.parquet")
    assert "time" not in pl.read_parquet_schema(history)
    assert not [each for each in traces.store.rglob("0*.json") if '"periods"' in each.read_text()]


@pytest.mark.parametrize(
    ("windows", "lengths"), [("2d", (2, 2)), ("1w/48h", (2, 7)), ("0/1 day", (1, 0))]
)
def test_windows_as_flags(project, windows, lengths):
    path = project.write("a.csv", rows := days(0, 11))
    report = project.preview(
        path, "--input=text", "--output=label", "--time-column=ts", "--windows", windows
    )
    assert report["counts"] == {name: expected(rows, *lengths).count(name) for name in SPLITS}


@pytest.mark.parametrize("windows", [{"test": 7}, {"test": "1m"}, {"test": "0d"}, {"test": "-1d"}])
def test_a_window_needs_a_length_and_a_unit(traces, windows):
    traces.configure(windows=windows)
    assert "7d" in traces.refusal("run", code=2)


def test_windows_need_a_time_column(traces):
    traces.configure(time_column=None)
    assert "--time-column" in traces.run(code=1)["error"]


def test_without_windows_the_fractions_apply_in_time_order(traces):
    traces.configure(windows=None)
    for count in (40, 60):
        rows = [row(n, n / 7) for n in range(count)]
        tail = round(0.15 * count)
        assert traces.after(rows[::-1]) == ["test"] * tail + ["val"] * tail + ["train"] * (
            count - 2 * tail
        )


def test_equal_times_share_a_split(traces):
    traces.configure(windows=None)
    assert "the same time" in traces.stopped_by(days(0, 0, 20))
    assert traces.after(days(0, 2, 10)) == ["train"] * 10 + ["val"] * 10 + ["test"] * 10


def test_the_first_days_publish_with_an_empty_train(traces):
    for last in (0, 3, 6):
        assert traces.after(days(0, last)) == expected(days(0, last))


def test_a_late_row_goes_where_its_time_says(traces):
    traces.run()
    rows = [*days(0, 9), row(5000, 1), row(5001, 5), row(5002, 8)]
    assert traces.after(rows) == expected(rows)


@pytest.mark.parametrize("first", [0, 1], ids=["still there", "dropped"])
def test_a_new_case_that_repeats_a_trained_one_or_shares_its_group_stays_out(traces, first):
    traces.configure(group_by="user")
    traces.after([row(5000, 0, user="ann"), *days(0, 9)])
    old = [row(5000, 0, user="ann")] * (not first) + days(first, 10)
    new = [row(1, 10), row(2, 10, text=sentence(2) + "!"), row(5001, 10, user="ann")]
    assert traces.after(old + new) == expected(old) + ["train"] * 3
    traces.assert_quiet()


def test_a_test_case_leaves_with_an_older_one_that_repeats_it_or_shares_its_group(traces):
    traces.configure(group_by="user")
    pair = [row(5000, 7, user="ann"), row(5001, 9, user="ann")]
    assert traces.after(days(0, 9) + pair)[-2:] == ["test"] * 2
    rows = [*days(0, 10), *pair, row(900, 2)]
    homes = expected(rows)
    homes[36], homes[-2] = "train", "val"
    assert traces.after(rows) == homes
    traces.assert_quiet()


def test_an_edited_time_or_a_longer_window_takes_no_case_back(traces):
    before = traces.after(rows := days(0, 9))
    rows[0], rows[20] = row(0, 9), row(500, 9, text=sentence(500)[:-1])
    assert traces.after(rows) == before
    traces.configure(windows={"test": "5d"})
    assert "--resplit" in traces.cli("run").stderr
    assert traces.splits().count("test") == before.count("test")
    assert traces.after(rows, "--resplit") == expected(rows, 5, 5)


@pytest.mark.parametrize("typos", [[13_000], [40], [40, 70], [375, 40], [375] * 12])
@pytest.mark.parametrize("is_first_run", [True, False])
def test_a_mistyped_date_stops_the_run(traces, typos, is_first_run):
    rows = days(0, 9)
    if not is_first_run:
        traces.run()
    error = traces.stopped_by(rows + [row(5000 + n, day) for n, day in enumerate(typos)])
    assert "row 42 says" in error
    assert traces.after(rows) == expected(rows)


def test_a_day_that_is_dated_a_month_ahead_stops_the_run_until_it_is_corrected(traces):
    traces.configure(windows={"test": "7d"})
    rows = days(0, 29, 100)
    slipped = rows + [row(3000 + n, 61) for n in range(100)]
    assert "100 cases are far newer" in traces.stopped_by(slipped)
    traces.after(rows)
    assert "700 cases out of test" in traces.stopped_by(slipped)
    rows = days(0, 30, 100)
    assert traces.after(rows) == expected(rows, 7, 7)


@pytest.mark.parametrize("window", [3, 7])
def test_a_few_rows_after_a_holiday_publish(traces, window):
    traces.configure(windows={"test": f"{window}d"})
    traces.after(rows := days(0, 29, 100))
    assert traces.after(rows := rows + days(34, 34, 20)) == expected(rows, window, window)


def strays(ages, window):
    """The ages that are doubted on a first run. They are days before now."""
    day = 86_400 * 10**6
    times = np.array([int(datetime.now(UTC).timestamp()) * 10**6 - age * day for age in ages])
    cuts = (times.max() - 2 * window * day, times.max() - window * day)
    found, _ = Timeline(times, cuts, has_windows=True).strays(np.ones(len(ages), bool))
    return [ages[at] for at in found]


def daily(oldest, newest, each=20):
    return list(range(newest, oldest + 1)) * each


@pytest.mark.parametrize("window", [1, 3, 7, 30])
@pytest.mark.parametrize(
    ("right", "slipped"),
    [
        pytest.param(daily(500, 400), [372] * 25, id="a short month ahead"),
        pytest.param(daily(500, 400), [35, 50, 70], id="a year ahead, on several days"),
        pytest.param([4000, *daily(500, 400)], [369] * 20, id="with one very old row"),
        pytest.param(daily(600, 540) + daily(500, 400), [369], id="with an earlier pause"),
        pytest.param(daily(100, 0), [-3], id="a few days in the future"),
        pytest.param(daily(100, 0), [-30] * 2000, id="many in the future"),
    ],
)
def test_times_that_slipped_ahead_are_doubted(right, slipped, window):
    assert strays(right + slipped, window) == slipped


@pytest.mark.parametrize("window", [1, 3, 7, 30])
@pytest.mark.parametrize(
    "ages",
    [
        pytest.param([*(age for age in daily(100, 1) if age % 7 > 2), 0], id="a weekend"),
        pytest.param([*daily(100, 18), 0], id="the new year's holidays"),
        pytest.param(daily(100, 14) + daily(13, 0, each=1), id="two slow weeks"),
        pytest.param([120, 90, 60, 30] * 20 + [0], id="once a month"),
        pytest.param([92, 91, 90, 62, 61, 60, 32, 31, 30] * 20 + [0], id="monthly batches"),
        pytest.param(daily(300, 200) + daily(100, 0), id="a pause long ago"),
        pytest.param([4000, *daily(100, 0)], id="one very old row"),
        pytest.param([*daily(100, 0), -1], id="a clock in another zone"),
    ],
)
def test_ordinary_times_are_not_doubted(ages, window):
    assert strays(ages, window) == []


def test_a_time_in_the_future_stops_the_run_until_it_is_accepted(traces):
    today = (datetime.now(UTC) - START).days
    traces.after(rows := [row(n, today - n // 4) for n in range(40)])
    assert "row 42 says" in traces.stopped_by(rows := [*rows, row(5000, today + 5)])
    assert traces.after(rows, "--accept") == expected(rows)
    traces.assert_quiet()


def test_a_lone_case_after_a_real_pause_can_be_accepted(traces):
    traces.run()
    assert "--accept" in traces.stopped_by(rows := [*days(0, 9), row(5000, 40)])
    assert traces.after(rows, "--accept") == expected(rows)
    assert traces.after(rows := [*rows, row(5001, 41)]) == expected(rows)


def test_test_is_never_emptied_unasked(traces):
    traces.run()
    rows = days(0, 9) + [row(n, 12) for n in range(4)] + [row(100 + n, 11) for n in range(4)]
    assert "test would be empty" in traces.stopped_by(rows)
    assert "test" not in traces.after(rows, "--accept")
    traces.assert_quiet()


@pytest.mark.parametrize(
    "rows", [days(6, 9), days(0, 7), days(0, 1) + days(4, 10)], ids=["oldest", "newest", "middle"]
)
def test_a_source_that_is_cut_is_still_a_large_change(traces, rows):
    traces.run()
    traces.save(rows)
    assert not check(traces.run(code=1), "large_change")["passed"]


def test_losses_from_test_stop_counting_once_their_days_have_aged(traces):
    gone = set()
    for last in range(9, 24):
        rows = [each for each in days(0, last, 8) if each["text"] not in gone]
        assert traces.after(rows) == expected(rows)
        gone |= {sentence(100 * last)} if last % 3 == 0 else set()


@pytest.mark.parametrize("flag", ["--retire", "--resplit"])
def test_turning_the_window_on_asks_once(traces, flag):
    rows = days(0, 9, 10)
    traces.configure(time_column=None, windows=None, seed=1)
    before = traces.after(rows)
    traces.configure()
    error = traces.stopped_by(rows)
    older = [min(pair, key=SPLITS.index) for pair in zip(before, expected(rows), strict=True)]
    homes = older if flag == "--retire" else expected(rows)
    assert flag in error
    assert f" {homes.count('test')} cases" in error
    assert traces.after(rows, flag) == homes
    if flag == "--retire":
        traces.assert_quiet()
    else:
        traces.assert_still_warns_of_resplit()
    assert traces.after(days(0, 15, 10)) == expected(days(0, 15, 10))


def test_a_teammate_with_only_the_lock_or_an_old_store(traces, project):
    traces.after([*days(0, 9), row(5000, 0)])
    theirs = Traces(traces.clone(project.folder / "theirs").folder)
    theirs.save(rows := [*days(2, 11), row(5000, 11)])
    assert "moved" in theirs.run("--frozen", code=1)["error"]
    assert theirs.after(rows) == [*expected(rows)[:-1], "train"]
    theirs.commit()
    traces.git("pull", theirs.folder)
    traces.run("--frozen")
    assert traces.rows_by_split() == theirs.rows_by_split()


def test_a_pin_goes_before_a_time(traces):
    traces.configure(split_column="user")
    pinned = [row(5000, 0, user="test"), row(5001, 9, user="train")]
    for last in (9, 12):
        assert traces.after(pinned + days(0, last)) == ["test", "train", *expected(days(0, last))]


def test_a_loose_likeness_to_a_dropped_case_keeps_no_case_out(traces):
    traces.run()
    text = f"{sentence(0)[:20]} {sentence(5000)[:20]}"
    rows = [*days(1, 10), row(0, 10, text=text)]
    assert traces.after(rows) == expected(rows)


@pytest.mark.parametrize("keys", [{"stable": False}, {"leakage": "drop"}, {"leakage": "off"}])
def test_cases_age_under_the_looser_settings_too(traces, keys):
    traces.configure(**keys)
    for last in (9, 11):
        assert traces.after(days(0, last)) == expected(days(0, last))


@pytest.mark.parametrize("keys", [{"fractions": "0.8/0.1/0.1"}, {"stratify_by": "label"}])
def test_a_setting_that_time_overrules_is_named(traces, keys):
    traces.configure(**keys)
    assert f"`{next(iter(keys))}` moves no case" in traces.cli("run").stderr
    assert traces.splits() == expected(days(0, 9))


def test_a_test_source_needs_no_times(traces):
    traces.write("datasets/t.csv", [row(5000 + n, 0, ts="") for n in range(5)])
    traces.configure(test_source="t.csv")
    assert traces.run()["counts"] == {"train": 16, "val": 24, "test": 5}


@pytest.mark.parametrize(
    "cell", ["", "soon", "2026-02-30", "0", "17", "9999-12-31", "2026-03-04 25:00"]
)
def test_a_row_with_no_time_is_a_doubt(traces, cell):
    traces.save([*days(0, 9), row(5000, 0, ts=cell)])
    _, skip, keep = traces.doubts()["missing_times"]["options"]
    assert traces.preview(*skip["flags"])["counts"] == {"train": 16, "val": 12, "test": 12}
    assert traces.preview(*keep["flags"])["counts"] == {"train": 17, "val": 12, "test": 12}


EAST = timezone(timedelta(hours=5, minutes=30))
SPELLINGS = {
    "Z": lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.000000000Z",
    "offset": lambda t: t.astimezone(EAST).isoformat(),
    "postgres": lambda t: f"{t - timedelta(hours=8):%Y-%m-%d %H:%M:%S}-08",
    "go": lambda t: f"{t:%Y-%m-%d %H:%M:%S} +0000 UTC",
    "naive": lambda t: f"{t:%Y/%m/%d %H:%M}",
    "partition key": lambda t: f"{t:%Y-%m-%d-%H:%M}",
    "excel's text": lambda t: f"{t:%d-%b-%y %H:%M}",
    "mail": lambda t: f"{t:%a, %d %b %Y %H:%M:%S} GMT",
    "words": lambda t: f"{t:%B %d, %Y %I:%M %p}",
    "day first": lambda t: f"{t:%d.%m.%Y %H:%M}",
    "month first": lambda t: f"{t.month}/{t.day}/{t:%y %I:%M:%S %p}",
    "compact": lambda t: f"{t:%Y%m%dT%H%M%SZ}",
    "14 digits": lambda t: f"{t:%Y%m%d%H%M%S}",
    "12 digits": lambda t: f"{t:%Y%m%d%H%M}",
    "10 digits": lambda t: f"{t:%Y%m%d%H}",
    "seconds": lambda t: t.timestamp(),
    "milliseconds": lambda t: int(t.timestamp()) * 10**3,
    "microseconds": lambda t: int(t.timestamp()) * 10**6,
    "nanoseconds": lambda t: int(t.timestamp()) * 10**9,
    "excel": lambda t: (t - datetime(1899, 12, 30, tzinfo=UTC)) / timedelta(days=1),
}


def span(project, cells, *flags, name="a.csv"):
    """The first and the last time that are read in the cells."""
    path = project.write(name, [row(n, 0, ts=cell) for n, cell in enumerate(cells)])
    report = project.preview(path, "--input=text", "--output=label", "--time-column=ts", *flags)
    ends = (report["periods"]["train"]["first"], report["periods"]["test"]["last"])
    return tuple(map(datetime.fromisoformat, ends))


@pytest.mark.parametrize("spelling", [*SPELLINGS, "mixed"])
def test_spellings_of_a_time(project, spelling):
    times = [START + timedelta(hours=19 * n) for n in range(20)]
    mixed = [
        each
        for name, each in SPELLINGS.items()
        if name not in ("10 digits", "day first", "month first")
    ]
    spell = [SPELLINGS.get(spelling) or mixed[n % len(mixed)] for n in range(20)]
    cells = [each(time) for each, time in zip(spell, times, strict=True)]
    assert span(project, cells, name="a.json") == (times[0], times[-1])


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        (range(2020, 2026), "2020-01-01", "2025-01-01"),
        (range(202601, 202607), "2026-01-01", "2026-06-01"),
        (range(20260304, 20260310), "2026-03-04", "2026-03-09"),
        (range(46085, 46091), "2026-03-04", "2026-03-09"),
    ],
)
def test_whole_numbers_that_are_dates(project, cells, first, last):
    assert [str(each.date()) for each in span(project, cells)] == [first, last]


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_real_timestamps(traces, zone):
    frame = pl.DataFrame(rows := days(0, 9))
    times = pl.col("ts").str.to_datetime(time_unit="ns", time_zone="UTC")
    frame.with_columns(times.dt.replace_time_zone(zone)).write_parquet(
        traces.folder / "datasets/d.parquet"
    )
    traces.configure(source="d.parquet")
    traces.run()
    assert traces.splits() == expected(rows)


def test_a_time_with_no_zone_is_in_the_timezone_of_the_spec(traces):
    traces.configure(timezone="Asia/Tokyo", windows="1h")
    cells = [
        "2026-03-01 09:00",
        "2026-03-01T00:30Z",
        "2026-03-01T01:00Z",
        "2026-03-01 11:00",
        "2026-03-01T01:30Z",
    ]
    rows = [row(n, 0, ts=cell) for n, cell in enumerate(cells)]
    assert traces.after(rows) == ["train", "val", "val", "test", "test"]
    assert traces.run()["periods"]["test"]["last"] == "2026-03-01T11:00:00+09:00"


@pytest.mark.parametrize("first", [date(2026, 3, 22), date(2026, 10, 18)])
def test_a_change_of_the_clocks_adds_no_day(traces, first):
    traces.configure(timezone="Europe/Kyiv")
    rows = [row(n, 0, ts=str(first + timedelta(days=n))) for n in range(10)]
    # The clocks skip this time in spring, and repeat it in autumn.
    rows.append(row(10, 0, ts=f"{first + timedelta(days=7)} 03:30"))
    assert traces.after(rows) == expected(rows)


@pytest.mark.parametrize("others", [[], ["13/04/2026", "04/14/2026"]], ids=["open", "both ways"])
def test_day_or_month_is_a_doubt_unless_the_column_settles_it(traces, others):
    cells = [f"{day:02}/04/2026" for day in range(1, 11)] + others
    traces.save([row(n, 0, ts=cell) for n, cell in enumerate(cells)])
    assert list(traces.doubts()) == ["day_or_month"]


def test_the_spec_says_whether_the_day_is_first(traces):
    traces.save([row(n, 0, ts=f"{n:02}/04/2026") for n in range(1, 11)])
    options = traces.doubts()["day_or_month"]["options"]
    newest = [traces.preview(*each["flags"])["periods"]["test"]["last"] for each in options]
    assert newest == ["2026-04-10T00:00:00Z", "2026-10-04T00:00:00Z"]


@pytest.mark.parametrize("name", ["ts", "day", "context"])
@pytest.mark.parametrize("flags", [[], ["--output=label"]])
def test_the_time_column_is_not_given_to_the_model(project, name, flags):
    rows = [{"text": e["text"], "label": e["label"], name: e["ts"][:10]} for e in days(0, 9)]
    case = project.cases(project.write("a.csv", rows), f"--time-column={name}", *flags)[0]
    assert (list(case["input"]), list(case["expected"])) == (["text"], ["label"])


def test_score_says_when_test_has_moved_on(traces):
    traces.run()
    ids = load("d", store=traces.store).test["id"]
    results = traces.write("old.csv", [{"id": each, "score": 1} for each in ids])
    assert "moved on" not in traces.cli("score", "d", results).output
    traces.after(days(1, 10))
    said = traces.refusal("score", "d", results)
    assert "version 1 (2026-03-08 to 2026-03-10), which has since moved on" in said
    assert "d@1" in said
    assert "moved on" in traces.cli("score", "d@1", results).stderr
    assert "moved on" in traces.cli("score", "d", results, "--partial").stderr
