import shlex
import shutil

import yaml

from known import EXAMPLES


def test_the_worked_example_and_its_ci_step_run_as_written(tmp_path, monkeypatch, cli):
    for folder in ("logs", "release"):
        shutil.copytree(EXAMPLES / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*ledger*", "medium.toml"))
    monkeypatch.chdir(tmp_path / "release")
    lines = [line for line in (EXAMPLES / "release/README.md").read_text().splitlines() if line.startswith("    ")]
    assert len(lines) == 8
    for line in lines:
        run = cli(*shlex.split(line, comments=True)[1:])
        assert run.code == (3 if line.endswith("exits with 3") else 0), run.err
    assert "for reading" in run.out
    assert "1 earlier look" in run.out

    shutil.move(tmp_path / "logs", "logs")
    steps = yaml.safe_load((EXAMPLES / "release/ci.yml").read_text())["jobs"]["gate"]["steps"]
    assert cli(*next(step["run"] for step in steps if step.get("name") == "Gate").split()[1:]).code == 0
