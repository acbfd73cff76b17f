"""Putting the page together."""

import os
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from html import escape
from importlib.resources import files as package_files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from skynet_pipeline.display import sentences
from skynet_pipeline.display.page.contents import contents_of
from skynet_pipeline.display.page.figures import colour_of, figures_of
from skynet_pipeline.display.page.listing import listing_of
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.display.page.trust import trust_in
from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.scores import Scores
from skynet_pipeline.store import files
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import counted, shortened


@dataclass(frozen=True, repr=False)
class Page:
    """A page that needs no other file. A notebook shows it in a frame."""

    html: str

    def __repr__(self) -> str:
        return f"Page({len(self.html):,} characters of HTML)"

    def save(self, path: str | os.PathLike[str]) -> None:
        with files.explaining_errors(target := files.locate(path)):
            files.replace(target, self.html.encode())

    def _repr_html_(self) -> str:
        # Without a base, a link to a section would load the notebook's own address in the frame.
        framed = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="Report" sandbox="allow-scripts" srcdoc="{escape(framed)}" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )


def page_of(version: Version, scores: Scores | None = None, shows_test: bool = False) -> Page:
    """`scores` must be of this version, and made with the same `shows_test`."""
    if scores and (scores.dataset, scores.version) != (version.name, version.number):
        raise SpecError(
            f"the scores are of {scores.dataset}@{scores.version}, not of "
            f"{version.name}@{version.number}. Score the results against this version."
        )
    subject, templates = Subject.of(version.loaded(), shows_test), _templates()
    script = _asset("page.js")
    html = templates.get_template("page.html").render(
        version=version,
        scores=scores,
        shows_test=shows_test,
        results=scores and figures_of(scores, subject),
        listing=scores and listing_of(scores, subject, templates.get_template("case.html")),
        trust=trust_in(subject, scores),
        contents=contents_of(subject),
        style=_asset("page.css"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )
    # JSON can spell half of a surrogate pair, which UTF-8 cannot.
    html = html.encode(errors="replace").decode()
    return Page(html)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("skynet_pipeline.display.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"colour_of": colour_of, "counted": counted, "sentences": sentences}
    templates.filters |= {"number": "{:,}".format, "shortened": shortened, "code": _with_code}
    return templates


def _with_code(message: str) -> Markup:
    """Messages set commands and keys in backticks."""
    pieces = message.split("`") if message.count("`") % 2 == 0 else [message]
    return Markup().join(
        Markup("<code>{}</code>").format(each) if at % 2 else each for at, each in enumerate(pieces)
    )


def _asset(name: str) -> Markup:
    return Markup(
        (package_files("skynet_pipeline.display.page") / "templates" / name).read_text("utf-8")
    )
