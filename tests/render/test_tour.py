import runpy
import sys

import matplotlib

from report_inputs import EXAMPLE_LOGS


def test_the_tour_runs_and_writes_its_files(tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.setattr(sys, "argv", ["tour.py", str(tmp_path)])
    runpy.run_path(str(EXAMPLE_LOGS.parent / "tour.py"))
    assert "large beats" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "report.tex", "figure.png", "scores.svg"}
