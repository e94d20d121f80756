import json
import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from evalstats_core.cli import main

os.environ["EVAL_STATS"] = "off"  # tests of the harness plugins turn it on
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `eval-stats` in this process, which saves its start-up."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["eval-stats", *map(os.fspath, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or a JSON value below tmp_path. A list for a .jsonl file is its lines."""

    def write(name, content):
        if not isinstance(content, str | bytes):
            content = "".join(json.dumps(one) + "\n" for one in (content if name.endswith("l") else [content]))
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
