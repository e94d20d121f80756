"""The first release wrote the files in format_1_settings, from scripted logs. Its labels and settings were others."""

import json
import shutil
from pathlib import Path

import pytest

import evalstats_core as es
from release.helpers import codes


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "format_1_settings", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def change_candidate(change):
    path = Path("logs/2026-new.json")
    log = json.loads(path.read_text())
    change(log["eval"])
    path.write_text(json.dumps(log))


@pytest.mark.parametrize(
    "sources", [["logs"], ["table.csv"], ["table.csv", "logs"], ["baseline.csv", "logs/2026-new.json"]]
)
def test_the_plan_still_gates(sources):
    assert codes(es.gate("plan.toml", *sources)) == ("pass", [])


def test_the_plan_gates_a_table_of_today():
    es.load("logs").save("today.csv")
    assert codes(es.gate("plan.toml", "today.csv")) == ("pass", [])


@pytest.mark.parametrize("option", ["template", "instructions", "model", "timeout"])
def test_a_changed_grader_still_blocks(option):
    change_candidate(lambda spec: spec["scorers"][0]["options"].update({option: "other"}))
    outcome, blockers = codes(es.gate("plan.toml", "logs"))
    assert outcome == "inconclusive"
    assert {"grader-changed", "no-data"} & set(blockers)


def test_a_run_with_other_settings_is_not_the_candidate():
    change_candidate(lambda spec: spec.update(model_generate_config={"temperature": 1}))
    assert codes(es.gate("plan.toml", "logs")) == ("inconclusive", ["no-data"])


def test_a_table_beside_its_logs_adds_no_models():
    assert es.load("table.csv", "logs").models == es.load("logs").models


def test_a_plan_with_patterns_is_no_second_look():
    assert codes(es.gate("loose/plan.toml", "logs")) == ("pass", [])


@pytest.mark.parametrize("folder", [".", "loose"])
def test_the_receipt_still_verifies(folder):
    assert es.verify(f"{folder}/receipt", "logs", plan=f"{folder}/plan.toml").differences.values.tolist() == []
