"""Datasets with results, and reading a page with the standard library alone."""

from base64 import b64encode
from dataclasses import dataclass, field
from html.parser import HTMLParser

from tests.project import REPOSITORY

PICTURE = "data:image/png;base64," + b64encode(
    (REPOSITORY / "datasets/photos/01.png").read_bytes()
).decode("ascii")
_VOID = {"meta", "link", "img", "input", "wbr"}


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return " ".join(self.raw.split())

    @property
    def raw(self):
        return "".join(each if isinstance(each, str) else each.raw for each in self.children)

    def all(self, name):
        """The elements inside it that have this tag, id or class."""
        found = []
        for each in self.children:
            if isinstance(each, Element):
                names = f"{each.tag} {each.attributes.get('id')} {each.attributes.get('class')}"
                found += [each] * (name in names.split()) + each.all(name)
        return found

    def one(self, name):
        (found,) = self.all(name)
        return found

    def rows(self):
        rows = (row for body in self.all("tbody") for row in body.all("tr"))
        return [[e.text for e in row.children if isinstance(e, Element)] for row in rows]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attrs):
        self.open[-1].children.append(element := Element(tag, dict(attrs)))
        self.open += [element] * (tag not in _VOID)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parsed(html):
    parser = _Parser()
    parser.feed(html)
    (root,) = parser.open
    return root


def publish(project, rows, *flags):
    """The cases of each split."""
    project.run(project.write("data.json", rows), "--export", "jsonl", *flags)
    return {e: project.cases("library:data", "--split", e) for e in ("train", "val", "test")}


def label(case):
    return case["expected"]["label"]


def results(project, name, cases, is_wrong):
    """A variant that is wrong on the cases whose positions `is_wrong` picks."""
    rows = [
        {"id": case["id"], "prediction": "ab"[label(case) == "a"] if is_wrong(at) else label(case)}
        for at, case in enumerate(cases)
    ]
    return f"{name}={project.write(f'{name}.json', rows)}"


def two_variants(project, cases):
    return (
        results(project, "old", cases, lambda at: at % 2 == 0),
        results(project, "new", cases, lambda at: at % 5 == 0),
    )


def report(project, *args):
    project.cli("report", "data", *args, "--to", "page.html")
    return parsed((project.folder / "page.html").read_text("utf-8"))
