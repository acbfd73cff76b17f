"""Makes the store of the current format that every later release must open.

    python -m tests.store.make_fixture /srv/example

Manifests record where their sources were, so give a new folder whose path says nothing about your
machine. Once a format has been released, its fixture is never made again.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from skynet_pipeline import load
from skynet_pipeline.store.manifest import FORMAT_VERSION
from tests.project import REPOSITORY, Project, pairs

FIXTURES = Path(__file__).parent / "fixtures"


def fill(project):
    tickets = [
        {"id": f"T{n}", "context": {"tags": [n, None], "city": "Київ"}, "weight": n / 4} | row
        for n, row in enumerate(pairs(24))
    ]
    columns = {"text": "input", "context": "input", "label": "output", "weight": "metadata"}
    spec = project.spec(
        "tickets", source="../tickets.json", columns=columns, id_column="id", stable=True
    )
    project.write("tickets.json", tickets[:20])
    project.run(spec)
    departed = load("tickets").cases("test")[0]["id"]
    for size in (22, 24):
        project.write("tickets.json", [row for row in tickets[:size] if row["id"] != departed])
        project.run(spec)
    project.cli("library", "prune", "--keep", 2, "--yes")

    project.write("shape.png", (REPOSITORY / "datasets/photos/01.png").read_bytes())
    project.write("shape.csv", [{"photo": "shape.png", "question": "What is this?"}])
    project.run("shape.csv", "--image", "photo", "--input", "question")
    project.cli("library", "rename", "shape", "Фігура")
    return {"departed": departed, "tickets": tickets}


def read_all(project, store):
    """Each version's cases, as a user gets them."""
    return {
        f"{row['dataset']}@{number}": {
            split: load(row["dataset"], number, store).cases(split)
            for split in ("train", "val", "test")
        }
        for row in project.lines("library", "list", "--json", "--store", store)
        for number in row["versions"]
    }


def main(folder):
    target = FIXTURES / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    try:
        os.chdir(folder)
        for name in ("SKYNET_PIPELINE_DATASETS", "SKYNET_PIPELINE_STORE", "DAGSTER_HOME"):
            os.environ.pop(name, None)
        project = Project(folder)
        expected = fill(project) | {"cases": read_all(project, project.store)}
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(project.store, target / "store")
        (target / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
        # A changed line end would be damage.
        (target / ".gitattributes").write_text("* -text\n")
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
