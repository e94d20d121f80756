"""Only what is plainly harmless is shown, and hiding never merges."""

import random
import string
import time

import pytest

import evalstats_core as es
from evalstats_core.files.secrets import scrub, without_credentials
from evalstats_core.table.runs.settings import clean_settings
from small_logs import write_log

NAMES = [
    "ckpt/Llama-2-7b-hf-finetuned-step-1000",
    "xai-grok-4-fast-reasoning-0709",
    "bedrock/us.anthropic.claude-3-5-sonnet-20241022-v2:0",
    "vertex/claude-3-5-sonnet@20240620",
    "ollama:llama3.1:8b-instruct-q4_K_M",
    "ft:gpt-4o-2024-08-06:acme::9XyZab12",
    "mlabonne/NeuralDaredevil-8B-abliterated",
    "cognitivecomputations/OpenHermes2p5Mistral7B",
    "s3://bucket/checkpoints/global_step1000",
    "m[token_limit=5,answer_key=#3fa9c1,lengths=[4096]]",
]
SECRETS = [
    "Server=db;Uid=me;Pwd=canary",
    "admin:canary",
    "https://h.example/T0/canary",
    "https://me:canary@h.example/v1?code=canary",
    "mysql -u me -pcanary",
    "sk-canary0123456789Xy7Qw3Zt",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_models_name_shows_whole(name):
    assert scrub(name) == name


@pytest.mark.parametrize("name", ["https://me:canary{}@host/m", "m?token=canary{}", "org/sk-canary7Qw3Zt9Kp2Lm{}"])
def test_names_that_differ_in_a_hidden_part_stay_two_models(tmp_path, name):
    for n in (1, 2):
        subset = {"config": {"limit": 20}, "dataset": {"samples": 50, "sample_ids": list(range(20))}}
        write_log(tmp_path / "logs", f"m{n}", name.format(n), **subset)
    report = es.report(tmp_path / "logs", baseline=name.format(1))
    assert len(report.models) == 2
    assert "canary" not in report.render("json")
    report.table.save(tmp_path / "table.csv")
    assert es.load(tmp_path / "table.csv").models == report.table.models


def test_random_keys_are_hidden():
    chance = random.Random(0)
    for _ in range(2000):
        key = "".join(chance.choices(string.ascii_letters + string.digits, k=32))
        assert key[8:20] not in scrub(f"provider/{key}")


def test_no_secret_reaches_any_output(tmp_path):
    for n, right in ((1, 4), (2, 18)):
        values = {f"v{at}": f"{secret}{n}" for at, secret in enumerate(SECRETS)}
        values |= {"db_pw": f"canary{n}", "pin": f"canary{n}", "many": [f"{SECRETS[1]}{n}"]}
        grading = [{"name": "match", "options": {f"v{at}": secret for at, secret in enumerate(SECRETS)}}]
        places = dict.fromkeys(("task_args", "model_args", "metadata"), values)
        write_log(tmp_path / "logs", f"m{n}", right=right, scorers=grading, model_base_url=SECRETS[2], **places)
    logs, out = tmp_path / "logs", tmp_path / "out"
    out.mkdir()
    report = es.report(logs)
    (out / "report.txt").write_text(report.to_text(full=True))
    for name in ("report.html", "report.json", "report.md"):
        report.save(out / name, full=True)
    report.table.save(out / "table.csv")
    baseline, candidate = report.scores.sort_values("estimate")["model"]
    es.Plan.init(out / "plan.toml", logs, baseline=baseline, candidate=candidate).freeze()
    assert es.gate(out / "plan.toml", logs, output=out / "receipt").outcome == "pass"
    written = [path for path in out.rglob("*") if path.is_file()]
    assert len(written) >= 11
    assert [path.name for path in written if "canary" in path.read_text()] == []


def test_cleaning_twice_changes_nothing():
    settings = {"task": {f"v{n}": value for n, value in enumerate([*SECRETS, *NAMES, [], "", [1, "a"], 1e-7, 0.1])}}
    once = clean_settings(settings, {"peft": NAMES[0], "other": "word"})
    assert clean_settings(once, {}) == once


@pytest.mark.parametrize("unit", ["a", "aB", "sk-", "a.", "a:", "key=", "key ", "://", "ab://", "a@", "a:b/", "#"])
def test_the_time_is_linear(unit):
    text = unit * (200_000 // len(unit))
    start = time.process_time()
    scrub(text), without_credentials(text), clean_settings({"task": {"x": text, text: 1}}, {})
    assert time.process_time() - start < 3
