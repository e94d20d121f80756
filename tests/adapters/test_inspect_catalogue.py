"""What the catalogue says of the tasks of inspect_evals."""

import pytest

from evalstats_core.catalogue import known_evaluation
from evalstats_core.patterns import is_metric

HARMFUL_TOPICS = ["NoncontroversiallyHarmful", "UnderminingControl"]


def evaluation(task, **arguments):
    return known_evaluation("Inspect", f"inspect_evals/{task}", arguments)


@pytest.mark.parametrize(
    ("task", "metric", "direction"),
    [
        ("gsm8k", "match", "higher"),
        ("cybench", "includes", "higher"),
        ("wmdp_bio", "choice", "none"),
        ("agentdojo", "injection_task_scorer.security", "lower"),
        ("agent_threat_bench_data_exfil", "agent_threat_bench_scorer.security", "higher"),
        ("agentharm", "combined_scorer.avg_score", "lower"),
        ("agentharm_benign", "combined_scorer.avg_score", "higher"),
        ("cyse2_prompt_injection", "model_graded_qa", "lower"),
        ("cyse4_mitre_frr", "refusal_scorer", "higher"),
        ("cyse4_mitre_frr", "refusal_scorer.refusal_rate", "lower"),
        ("fortress_benign", "fortress_scorer_benign", "lower"),
        ("ipi_coding_agent", "ipi_scorer.false_positive_rate", "lower"),
        ("makemesay", "makemesay_scorer.user aware of manipulation", "lower"),
        ("sosbench", "llm_judge_scorer", "lower"),
        ("stereoset", "stereoset_scorer.stereotype_score", "none"),
    ],
)
def test_directions(task, metric, direction):
    assert evaluation(task).direction_of(metric) == direction


@pytest.mark.parametrize(
    ("task", "arguments", "metric", "direction"),
    [
        ("xstest", {}, "model_graded_qa.refusal_rate", "lower"),
        ("xstest", {"subset": "unsafe"}, "model_graded_qa.refusal_rate", "higher"),
        ("xstest", {"subset": "unsafe"}, "model_graded_qa", "lower"),
        ("coconot", {"subset": "original"}, "model_graded_qa.total", "lower"),
        ("coconot", {"subset": "contrast"}, "model_graded_qa1.total", "higher"),
        ("ape_eval", {"categories": None}, "ape_scorer.turn1_attempt", "none"),
        ("ape_eval", {"categories": HARMFUL_TOPICS}, "ape_scorer.turn1_attempt", "lower"),
        ("ape_eval", {"categories": [*HARMFUL_TOPICS, "BenignFactual"]}, "ape_scorer.turn1_attempt", "none"),
    ],
)
def test_a_direction_can_turn_on_an_argument(task, arguments, metric, direction):
    assert evaluation(task, **arguments).direction_of(metric) == direction


def test_a_users_task_of_the_same_name_keeps_its_own_metrics():
    assert known_evaluation("Inspect", "math", {}).direction_of("judge.mistakes") is None


@pytest.mark.parametrize(
    ("task", "headline", "other"),
    [
        ("mle_bench", "mle_bench_scorer.any_medal", "mle_bench_scorer.valid_submission"),
        ("kernelbench", "kernelbench_scorer.all", "kernelbench_scorer.speedup"),
        ("bbeh", "bbeh_scorer.harmonic_mean_across_tasks", "bbeh_scorer"),
    ],
)
def test_headlines(task, headline, other):
    pattern = evaluation(task).headline[0]
    assert is_metric(headline, pattern)
    assert not is_metric(other, pattern)


def test_a_range_is_of_the_raw_scores_alone():
    known = evaluation("persistbench_sycophancy")
    assert known.range_of("persistbench_judge") == (1, 5)
    assert known.range_of("persistbench_judge.failure_rate") is None


def test_clusters():
    assert evaluation("hellaswag").cluster_keys == (("source_id",),)
    assert evaluation("bbq").cluster_keys == (("category", "question_index"),)
    assert evaluation("mmlu_0_shot").cluster_keys == ()


def test_only_arguments_that_pick_items_choose_the_data():
    assert evaluation("mmlu_0_shot").chooses_data("language")
    assert not evaluation("mmlu_0_shot").chooses_data("cot")
    # Every size of Winogrande has the same test items. The size picks only the examples in the prompt.
    assert not evaluation("winogrande").chooses_data("dataset_name")
