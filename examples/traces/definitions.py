"""A Dagster project that tests on the newest day of its traces, and trains on the older ones.

Start it with `make example-traces`. A simulated day passes each minute, for a week.
"""

import random
from collections import Counter, defaultdict
from pathlib import Path

import dagster as dg
import pandas as pd

from skynet_pipeline import build_definitions

WEEK = dg.DailyPartitionsDefinition("2025-03-03", end_date="2025-03-10")
TRACES_A_DAY = 60
#: What the made-up customers write about. The rules in use know only each team's first topic.
TOPICS = {
    "billing": ["invoice", "refund", "receipt", "subscription"],
    "shipping": ["parcel", "courier", "delivery", "tracking"],
    "accounts": ["password", "login", "profile", "username"],
}
OPENINGS = ["Hello", "Good morning", "Quick question", "Sorry to bother you", "Urgent", "Hi team"]
TROUBLES = ["looks wrong", "never showed up", "keeps changing", "is stuck", "makes no sense"]
NAMES = ["Ada", "Bohdan", "Chen", "Dara", "Emeka", "Farah", "Goran", "Hana", "Ines", "Jonas"]
TRAIN, TEST = (dg.AssetIn(["evals", "traces", split]) for split in ("train", "test"))


@dg.asset(key_prefix="production", group_name="production", partitions_def=WEEK)
def traces(context: dg.AssetExecutionContext) -> pd.DataFrame:
    """One day's tickets, each with the team that solved it. Yours would query a warehouse."""
    day, chance = pd.Timestamp(context.partition_key), random.Random(context.partition_key)
    rows = []
    for number in range(TRACES_A_DAY):
        team = chance.choice(list(TOPICS))
        message = (
            f"{chance.choice(OPENINGS)}, my {chance.choice(TOPICS[team])} "
            f"{chance.choice(TROUBLES)} (ref {chance.getrandbits(48):x}). {chance.choice(NAMES)}"
        )
        ts = day + number * pd.Timedelta(days=1) / TRACES_A_DAY
        rows.append({"ts": ts, "message": message, "team": team})
    return pd.DataFrame(rows)


one_day = dg.define_asset_job("one_day", [traces])


@dg.sensor(job=one_day, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def next_day(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Stands in for a nightly schedule."""
    for day in WEEK.get_partition_keys():
        if day > (context.cursor or ""):
            context.update_cursor(day)
            return dg.RunRequest(partition_key=day)
    return dg.SkipReason("The week is over.")


def route(message: str, keywords: dict[str, str]) -> str:
    return next((keywords[word] for word in message.split() if word in keywords), "billing")


def learn(train: pd.DataFrame) -> dict[str, str]:
    """Each word that five tickets use, all of them for one team."""
    uses = defaultdict(Counter)
    for case in train.itertuples():
        for word in case.input["message"].split():
            uses[word][case.expected["team"]] += 1
    return {
        word: min(teams) for word, teams in uses.items() if len(teams) == 1 and teams.total() >= 5
    }


def replies(test: pd.DataFrame, keywords: dict[str, str]) -> pd.DataFrame:
    teams = [route(ticket["message"], keywords) for ticket in test["input"]]
    return pd.DataFrame({"id": test["id"], "prediction": teams})


@dg.asset(key_prefix="replies", group_name="evals", ins={"test": TEST})
def current(test: pd.DataFrame) -> pd.DataFrame:
    """How the rules in use route the newest day."""
    return replies(test, {words[0]: team for team, words in TOPICS.items()})


@dg.asset(key_prefix="replies", group_name="evals", ins={"train": TRAIN, "test": TEST})
def new(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """How rules that are learnt from train route it."""
    return replies(test, learn(train))


defs = dg.Definitions.merge(
    build_definitions(Path(__file__).with_name("traces.yaml")),
    dg.Definitions(
        [traces, current, new], jobs=[one_day], sensors=[next_day], executor=dg.in_process_executor
    ),
)
