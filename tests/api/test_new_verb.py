"""The verb in docs/contributing.md works as it stands there."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import evalstats_core as es
from known import TESTS

PAGE = (TESTS.parent / "docs" / "contributing.md").read_text(encoding="utf-8")


def test_one_folder_and_one_export_make_a_command(tmp_path):
    package = shutil.copytree(Path(es.__file__).parent, tmp_path / "evalstats_core")
    (package / "spreads").mkdir()
    for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / path).write_text(code)
    exports = package / "__init__.py"
    exports.write_text(exports.read_text().replace("_HOMES = {", '_HOMES = {"spread": "spreads.spread",'))
    (tmp_path / "scores.csv").write_text("model,item,score\na,x,1\na,y,1\nb,x,1\nb,y,0\n")

    def run(*flags):
        command = [sys.executable, "-m", "evalstats_core", "spread", "scores.csv", "--top", "1", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    assert run().startswith("The models disagree most")
    assert [row["item"] for row in json.loads(run("--format", "json"))["items"]] == ["y"]
