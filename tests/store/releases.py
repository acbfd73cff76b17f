"""Running another release: a copy of the package, with one file edited."""

import shutil
import subprocess
import sys

from tests.project import REPOSITORY


def run_other_release(folder, module, old, new, *arguments):
    """What `run` prints, once `old` has become `new` in the module."""
    package = shutil.copytree(REPOSITORY / "skynet_pipeline", folder / "skynet_pipeline")
    code = (package / module).read_text(encoding="utf-8")
    assert old in code
    (package / module).write_text(code.replace(old, new), encoding="utf-8")
    start = f"import sys; sys.path[0] = {str(folder)!r}; import skynet_pipeline.cli.__main__"
    return subprocess.check_output([sys.executable, "-c", start, "run", *arguments])
