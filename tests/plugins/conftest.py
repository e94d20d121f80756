import json
import os
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """An empty folder to work in, and none of the settings of whoever runs the tests."""
    for name in [name for name in os.environ if name.startswith(("EVAL_STATS", "INSPECT_"))]:
        monkeypatch.delenv(name)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME", "HF_HOME"):
        monkeypatch.setenv(name, str(tmp_path / ".home"))
    shutil.copy(HERE / "scripted_inspect.py", tmp_path / "quiz.py")
    monkeypatch.chdir(tmp_path)
    before = dict(os.environ)
    yield
    for name in os.environ.keys() - before.keys():  # Inspect loads .env into the process
        if name.startswith("EVAL_STATS"):
            del os.environ[name]


@pytest.fixture
def new_reports():
    """The JSON reports that were saved below this folder since the last call."""
    seen = set()

    def read():
        paths = sorted(set(Path().rglob("eval-stats_*.json")) - seen)
        seen.update(paths)
        reports = [json.loads(path.read_text()) for path in paths]
        return [report | {"models": sorted({row["model"] for row in report["scores"]})} for report in reports]

    return read


@pytest.fixture
def evaluate():
    """Runs the real Inspect in this process."""
    import inspect_ai

    def run(*models, task="quiz", log_dir="logs", display="plain", **options):
        names = [f"mockllm/{model}" for model in models]
        return inspect_ai.eval(f"quiz.py@{task}", model=names, log_dir=log_dir, display=display, **options)

    return run
