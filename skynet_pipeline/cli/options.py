"""The flags that several commands share. Those that override a spec follow from its keys."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args, get_origin

import click

from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.section import Flag, Section

F = TypeVar("F", bound=Callable[..., Any])

#: The flags that become entries of `columns`.
_COLUMN_FLAGS = {
    "input": "An input.",
    "image": "An input that holds images.",
    "list": "Holds lists written as text. An input, unless it has another role.",
    "output": "The expected value. To expect several columns, see --combine.",
    "metadata": "Travels with the case, outside input and expected.",
    "skip": "Is not used.",
}
_FLAGS = {
    key: each
    for key, field in DatasetSpec.model_fields.items()
    for each in field.metadata
    if isinstance(each, Flag)
}
#: The flags that each add an entry to the key of their name, and the form that they take.
MAPPING_FLAGS = {
    key: flag.metavar
    for key, flag in _FLAGS.items()
    if get_origin(DatasetSpec.model_fields[key].annotation) is dict
}

store_option = click.option(
    "--store",
    metavar="PATH",
    help="A folder or URL. Default: $SKYNET_PIPELINE_STORE, else the project's skynet_store.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
markdown_option = click.option("--markdown", is_flag=True, help="Print a pull-request comment.")
show_test_option = click.option(
    "--show-test", is_flag=True, help="Show test cases too, and rows that nearly equal one."
)


class SpecOption(click.Option):
    def __init__(self, *args: Any, topic: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.topic = topic


def spec_options(command: F) -> F:
    """Values stay text here. The spec reads and checks them, as it does those of a YAML file."""
    for option in reversed(list(_options())):
        command = option(command)
    return command


def _options() -> Iterator[Callable[[Any], Any]]:
    for name, text in _COLUMN_FLAGS.items():
        settings: dict[str, Any] = {"cls": SpecOption, "topic": "Column roles", "multiple": True}
        yield click.option(f"--{name}", metavar="COLUMN", help=f"{text} Repeatable.", **settings)
    for key, flag in _FLAGS.items():
        name, kind = flag.name or key.replace("_", "-"), DatasetSpec.model_fields[key].annotation
        settings = {"cls": SpecOption, "topic": _topic_of(key), "help": flag.help}
        if bool in (kind, *get_args(kind)):
            yield click.option(f"--{name}/--no-{name}", default=None, **settings)
            continue
        if any(get_origin(each) in (tuple, dict) for each in (kind, *get_args(kind))):
            settings |= {"multiple": True, "help": f"{flag.help} Repeatable."}
            # A key that takes one name or a list may mean something else by a list of one.
            settings["callback"] = _one_as_text if get_origin(kind) not in (tuple, dict) else None
        yield click.option(f"--{name}", key, metavar=flag.metavar, **settings)


def _topic_of(key: str) -> str:
    sections = (each for each in reversed(DatasetSpec.__mro__) if issubclass(each, Section))
    return next(each.topic for each in sections if key in each.model_fields)


def _one_as_text(_context: object, _option: object, names: tuple[str, ...]) -> object:
    return names[0] if len(names) == 1 else names or None
