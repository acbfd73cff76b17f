"""`--help` with the flags under headings, for the commands that have many."""

from collections.abc import Mapping
from typing import ClassVar

import click


class _GroupedCommand(click.Command):
    #: The flags under each heading, in the order shown. A command need not have them all.
    topics: ClassVar[Mapping[str, str]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            max(param.opts, key=len).removeprefix("--"): row
            for param in self.get_params(ctx)
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx))
        }
        sections = {
            heading: [rows.pop(flag) for flag in flags.split() if flag in rows]
            for heading, flags in self.topics.items()
        }
        sections["Other options"] = list(rows.values())
        for heading, section in sections.items():
            if section:
                with formatter.section(heading):
                    formatter.write_dl(section)


class SpecCommand(_GroupedCommand):
    """A command that takes the flags which override a spec."""

    topics: ClassVar[Mapping[str, str]] = {
        "This run only": "frozen retire resplit accept",
        "What to print": "split json markdown show-test",
        "Dataset": "name store export grader",
        "Column roles": "input image list output metadata skip unlabelled",
        "Reading the file": "sheet header-row footer-rows separator quoting comment encoding "
        "records trim units-row uneven-rows hidden-rows error-cells numbers",
        "Shaping the rows": "rename chat where leave-out keep skip-blank-outputs",
        "Splitting": "fractions stable lock id-column stratify-by group-by split-column "
        "test-source time-column windows seed objective artifact",
        "Leakage": "leakage similarity compare paraphrases paraphrase-model",
        "Limits and checks": "min-pairs max-cases max-change fail-on",
    }


class ScoreCommand(_GroupedCommand):
    topics: ClassVar[Mapping[str, str]] = {
        "What to score": "split partial grader store",
        "Columns of the result files": "id-column score-column prediction-column",
        "What to print": "by details json markdown show-test",
        "Failing in CI": "fail-under fail-if-worse",
    }
