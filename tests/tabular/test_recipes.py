"""Runs each recipe of docs/recipes.md on the files that it shows, and checks the figures that it states."""

import io
import re
import shlex
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
RECIPES = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(title, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in re.findall(r"`([\w./-]+)`:\n\n```\w*\n(.*?)```", RECIPES[title], re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, encoding="utf-8")
    piped, command, stated = re.search(
        r"```sh\n(?:cat (\S+) \| )?eval-stats (.*)\n# (.*)\n```", RECIPES[title]
    ).groups()
    if piped:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(piped).read_bytes())))

    rows = cli(*shlex.split(command), "--format", "json").json["scores"]

    several = len({row["metric"] for row in rows}) > 1
    found = {
        f"{row['model']}{' ' + row['metric'] if several else ''} {row['estimate']:.2f} on {row['n_items']} items"
        + (f" in {row['n_clusters']} clusters" if row["n_clusters"] < row["n_items"] else "")
        for row in rows
    }
    assert found == set(stated.split("; "))
