"""`--help` with the flags under headings, for the commands that have many."""

from collections.abc import Mapping
from typing import ClassVar

import click

from skynet_pipeline.cli.options import SpecOption


class _GroupedCommand(click.Command):
    #: The first headings, and the flags under each. The flag of a key knows its own heading.
    topics: ClassVar[Mapping[str, str]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        topics = {flag: heading for heading, flags in self.topics.items() for flag in flags.split()}
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in self.topics}
        others: list[tuple[str, str]] = []
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                flag = max(param.opts, key=len).removeprefix("--")
                topic = param.topic if isinstance(param, SpecOption) else topics.get(flag)
                (sections.setdefault(topic, []) if topic else others).append(row)
        sections["Other options"] = others
        for heading, section in sections.items():
            if section:
                with formatter.section(heading):
                    formatter.write_dl(section)


class SpecCommand(_GroupedCommand):
    """A command that takes the flags which override a spec."""

    topics: ClassVar[Mapping[str, str]] = {
        "This run only": "frozen retire resplit accept",
        "What to print": "split json markdown show-test",
        "Dataset": "store",
        "Column roles": "",
        "Reading the file": "",
    }


class ScoreCommand(_GroupedCommand):
    topics: ClassVar[Mapping[str, str]] = {
        "What to score": "split metric partial accept grader store",
        "Columns of the result files": "id-column score-column prediction-column out-of",
        "Checking the marks by hand": "ask ask-for marks",
        "What to print": "by details to json markdown show-test",
        "Failing in CI": "require no-worse-than fail-under fail-if-worse",
    }
