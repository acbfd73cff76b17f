import re

import pytest

from skynet_pipeline.cli.main import cli
from skynet_pipeline.cli.topics import ScoreCommand, SpecCommand
from tests.test_surface import flags_of

FLAGS = dict(flags_of(cli))
HANDFUL = 5


def sections(project, command):
    """The flags that `--help` lists under each heading."""
    text = project.cli(*command.split(), "--help").stdout
    _, *parts = re.split(r"(?m)^(\w[\w ]*):\n", text)
    return {
        heading: re.findall(r"(?m)(?:^  (?:-\w, )?| / )--([\w-]+)", body)
        for heading, body in zip(parts[::2], parts[1::2], strict=True)
    }


@pytest.mark.parametrize("command", [name for name in FLAGS if len(FLAGS[name]) > HANDFUL])
def test_each_flag_is_listed_once_under_a_topic(project, command):
    found = sections(project, command)
    assert found.pop("Other options") == ["help"]
    assert all(found.values())
    assert sorted(flag for flags in found.values() for flag in flags) == sorted(FLAGS[command])


def test_a_flag_is_under_the_topic_that_it_has_in_that_command(project):
    assert "id-column" in sections(project, "run")["Splitting"]
    assert "id-column" in sections(project, "score")["Columns of the result files"]
    assert next(iter(sections(project, "run"))) == "This run only"
    assert "This run only" not in sections(project, "preview")


@pytest.mark.parametrize("kind", [SpecCommand, ScoreCommand])
def test_topics_name_only_flags_that_exist(kind):
    commands = [name for name, each in cli.commands.items() if isinstance(each, kind)]
    named = {flag for flags in kind.topics.values() for flag in flags.split()}
    assert named <= {flag for name in commands for flag in FLAGS[name]}
