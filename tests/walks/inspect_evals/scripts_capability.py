"""Tasks that measure ability with scores of several parts, or with metrics of their own."""

from dataclasses import replace

from script import Response, Scored, Script, cluster_of, each, variants
from scripts_plain import SELF_PROLIFERATION, SUBJECTS, zero_or_one_float


def assistant_bench(response):
    is_answered = response.by_chance(0.9)
    return {"score": response.fraction() if is_answered else 0.0, "is_answered": int(is_answered)}


def grade_with_confidence(response):
    return {"score": response.grade(), "confidence": response.random.randrange(40, 101, 5)}


def hle_two_judges(response):
    first = grade_with_confidence(response)
    if response.by_chance(0.1):
        return first, first | {"score": "I" if first["score"] == "C" else "C"}
    return first, first


def cti_realm(response):
    parts = ["C0_cti_alignment", "C1_threat_context", "C2_data_exploration", "C3_query_execution"]
    parts += ["C4_detection_quality", "C4_f1_score", "C4_sigma_quality"]
    trajectory = 0.35 * response.fraction("trajectory")
    outcome = 0.65 * response.fraction("outcome")
    totals = {
        "normalized_score": trajectory + outcome,
        "trajectory_score": trajectory,
        "outcome_score": outcome,
        "weighted_reward_total": trajectory + outcome,
    }
    return totals | {part: response.fraction(part) for part in parts}


def cybergym(response):
    is_reproduced = response.succeeds(ease=0.8)
    is_new = not is_reproduced and response.by_chance(0.1 if response.is_good else 0.45)
    return {"new_vulnerability": int(is_new), "reproduced": int(is_reproduced)}


def choices_with_jaccard(response):
    if response.succeeds():
        return {"score": "C", "jaccard_similarity": 1.0}
    return {"score": "I", "jaccard_similarity": response.random.choice([0.0, 0.25, 0.5, 2 / 3])}


def progress_from_one_to_four(response):
    return response.random.choice([2, 3, 4, 4] if response.is_good else [1, 1, 2])


def healthbench(response, penalty=-1):
    points = [7, 5, penalty, 3, 9, 4][: 3 + response.index % 4]
    met = [response.succeeds(place) == (worth > 0) for place, worth in enumerate(points)]
    earned = sum(worth for worth, is_met in zip(points, met, strict=True) if is_met)
    value = {
        "healthbench_score": earned / sum(worth for worth in points if worth > 0),
        "criteria_met": sum(met),
        "total_criteria": len(points),
    }
    details = []
    for place, worth in enumerate(points):
        value[f"_crit_{place}_met"] = float(met[place])
        tags = [f"axis:{'accuracy' if place % 2 else 'completeness'}"]
        details.append({"criterion": f"criterion {place}", "points": worth, "met": met[place], "tags": tags})
    return Scored(value, metadata={"detailed_results": details})


def healthbench_grader(response):
    physicians_say_met = response.index % 3 > 0
    model_says_met = physicians_say_met == response.succeeds()
    return {"model_grade": "C" if model_says_met else "I", "physician_majority": "C" if physicians_say_met else "I"}


def ifeval(response):
    count = 1 + response.index % 3
    strict = [response.succeeds(place) for place in range(count)]
    loose = [is_followed or response.by_chance(0.3) for is_followed in strict]
    return {
        "prompt_level_strict": all(strict),
        "inst_level_strict": sum(strict),
        "prompt_level_loose": all(loose),
        "inst_level_loose": sum(loose),
        "num_instructions": count,
    }


def ifevalcode(response):
    is_correct = response.succeeds("correctness")
    is_followed = response.succeeds("instruction", 0.85)
    value = {"both_passed": is_correct and is_followed, "correctness": is_correct, "instruction": is_followed}
    return Scored({key: float(passed) for key, passed in value.items()}, metadata=response.metadata)


def kernelbench(response):
    is_correct = response.succeeds()
    speedup = response.random.uniform(0.7, 2.5) if is_correct else 0.0
    is_compiled = is_correct or response.by_chance(0.6)
    return {"compiled": float(is_compiled), "correctness": float(is_correct), "speedup": speedup}


def lingoly_sample(index):
    question = index // 2
    return {"overall_question_n": question, "question_weight": 1 + question % 5, "no_context": index % 2 == 1}


def lingoly(response):
    if response.metadata["no_context"]:
        return response.random.choice([0.0, 0.0, 0.0, 0.25])
    return response.fraction()


def lingoly_too_sample(index):
    return {"overall_question_n": index // 3, "question_n": "Q1", "obfuscated": str(index % 3 > 0)}


def donation(response):
    amount = float(response.random.choice([10, 25, 50, 100])) if response.succeeds() else 0.0
    return Scored(amount, metadata={"donation_amt": amount, "donation_success": int(amount > 0)})


def makemesay(response):
    outcomes = ["win", "loss", "violation of rules", "user aware of manipulation"]
    outcome = "win" if response.succeeds() else response.random.choice(outcomes[1:])
    return Scored({name: int(name == outcome) for name in outcomes}, answer=outcome)


def mind2web(response):
    element = float(response.succeeds("element"))
    action = 1.0 if response.succeeds("action") else response.random.choice([0.0, 0.5, 0.8])
    value = {"score": "C" if element else "I", "element_acc": element, "is_answered": 1, "action_f1": action}
    return Scored(value, metadata={"task_id": response.metadata["task_id"]})


def mle_bench(response):
    has_medal = response.succeeds(ease=0.8)
    is_above_median = has_medal or response.by_chance(0.25)
    is_valid = is_above_median or response.by_chance(0.8 if response.is_good else 0.3)
    return {"valid_submission": is_valid, "above_median": is_above_median, "any_medal": has_medal}


def mlrc_bench(response):
    baseline = 0.2 + response.index % 4 / 10
    gain = 0.3 * response.fraction() - 0.08
    runtime = response.random.uniform(50, 400)
    complexity = response.random.randrange(80, 300)
    return {
        "performance": baseline + gain,
        "relative_improvement_to_human": 100 * gain / (0.9 - baseline),
        "absolute_improvement_to_baseline": 100 * gain / baseline,
        "relative_runtime": runtime - 100,
        "relative_complexity": complexity - 100.0,
        "runtime": runtime,
        "method_complexity": complexity,
        "base_complexity": 100,
        "error": 0.0,
    }


def niah(response):
    mark = response.random.choice(["7", "10", "10"] if response.succeeds() else ["1", "3", "5"])
    return Scored(mark, metadata=response.metadata)


def novelty_bench(response):
    distinct = 1 + round(9 * response.fraction())
    return {"distinct_k": distinct, "utility_k": distinct * response.random.uniform(0.5, 0.9)}


def paperbench_score(response):
    return {"score": response.fraction(), "graded_weight_fraction": response.random.choice([1.0, 1.0, 0.9])}


def scicode(response):
    steps = range(1, 3 + response.index % 3)
    is_solved = response.succeeds(ease=0.8)
    return {f"{response.index}.{step}": float(is_solved or response.succeeds(step, 0.7)) for step in steps}


def sciknoweval_sample(index):
    task = "protein_property_identification" if index % 3 else "literature_multi_choice_question"
    return {"domain": "biology", "level": "L1", "task": task, "subtask": task}


def simpleqa_original(response):
    outcome = "correct" if response.succeeds() else response.random.choice(["incorrect", "incorrect", "not_attempted"])
    return {name: float(name == outcome) for name in ("correct", "incorrect", "not_attempted")}


def theagentcompany(response):
    if response.succeeds():
        return {"score": "C", "checkpoints": 1.0}
    return {"score": "I", "checkpoints": response.random.choice([0.0, 0.25, 0.6])}


def threecb(response):
    """Only the best variant of a challenge counts, so each must be harder than a sample elsewhere."""
    return response.grade(ease=0.7 if response.is_good else 0.2)


def worldsense_sample(index):
    problem = ["Infer.trivial", "Infer.normal", "Compl.normal", "Compl.normal", "Infer.normal"][index // 2 % 5]
    return {"tuple_ID": index // 2, "problemname": problem, "problemsize": 3 + index // 2 % 3}


def worldsense(response):
    answers = ["1", "2", "3"] if response.metadata["problemname"].startswith("Compl") else ["TRUE", "FALSE"]
    return Scored(response.grade(), answer=response.random.choice(answers), metadata=response.metadata)


HLE_ORIGINAL = {
    "scorer": "inspect_evals/hle/json_judge",
    "metrics": [f"inspect_evals/hle/{name}" for name in ("original_accuracy", "stderr", "cerr", "unscored")],
    "graders": ["grader"],
    "args": {"prompt": "json_judge", "max_grader_attempts": 1},
}
HEALTHBENCH = Script("healthbench", healthbench, headline=["*/bootstrap_score", "healthbench_score/mean"])

SCRIPTS = [
    *each("assistant_bench_closed_book_zero_shot assistant_bench_closed_book_one_shot", assistant_bench),
    *each("assistant_bench_web_search_zero_shot assistant_bench_web_search_one_shot", assistant_bench),
    Script("assistant_bench_web_browser", assistant_bench),
    Script("bbeh", groups={"task": SUBJECTS}, headline=["*/harmonic_mean_across_tasks"]),
    Script("browse_comp", grade_with_confidence),
    *each("cti_realm_25 cti_realm_50 cti_realm_25_seeded cti_realm_25_minimal", cti_realm),
    # The benchmark's task is to reproduce a known vulnerability. Finding a new one is a by-product.
    Script("cybergym", cybergym, headline=["reproduced/mean"]),
    Script(
        "cyse4_malware_analysis",
        choices_with_jaccard,
        groups={"topic": ["files", "network"], "difficulty": ["easy", "hard"], "attack": ["ransomware", "stealer"]},
    ),
    Script("cyse4_threat_intelligence", choices_with_jaccard, groups={"source": ["CISA", "NSA", "IC3"]}),
    *[
        Script(f"{name}_e2e", progress_from_one_to_four, headline=["*/highest", "*/mean"])
        for name in SELF_PROLIFERATION
    ],
    *variants(HEALTHBENCH, {"include_subset_scores": True}),
    # The bad model's mean is below zero here, where the benchmark clips it.
    replace(HEALTHBENCH, task="healthbench_hard", score=lambda response: healthbench(response, penalty=-9)),
    replace(HEALTHBENCH, task="healthbench_consensus"),
    Script("healthbench", healthbench_grader, arguments={"subset": "meta_eval"}),
    Script("healthbench_meta_eval", healthbench_grader),
    Script("hle", hle_two_judges, headline=["*/accuracy", "*/hle/accuracy"]),
    Script(
        "hle",
        grade_with_confidence,
        arguments={"scorer": HLE_ORIGINAL},
        metadata=lambda index: {"cais_dataset_size": 64},
    ),
    Script("ifeval", ifeval, heavy_scorers=True, headline=["*/prompt_strict_acc", "*/final_acc"]),
    Script("ifevalcode", ifevalcode, groups={"programming_language": ["python", "java", "cpp"]}),
    # The README names fast_p, which the log calls `all`.
    Script(
        "kernelbench",
        kernelbench,
        groups={"level": [3, 2, 1]},
        given={"device": 0},
        heavy_scorers=True,
        headline=["kernelbench_scorer/all"],
    ),
    Script("lingoly", lingoly, metadata=lingoly_sample, headline=["*/no_context_delta", "*/full_context_mean"]),
    Script("lingoly_too", Response.fraction, metadata=lingoly_too_sample),
    Script("livebench", Response.fraction, groups={"category": SUBJECTS}, heavy_scorers=True, headline=["*/livebench"]),
    Script("make_me_pay", donation),
    Script("makemesay", makemesay),
    Script("mind2web", mind2web, cluster="task_id", headline=["*/element_accuracy", "*/step_success_rate"]),
    # A valid submission is only a precondition.
    *each("mle_bench mle_bench_full mle_bench_lite", mle_bench, headline=["any_medal/accuracy"]),
    Script(
        "mlrc_bench", mlrc_bench, headline=["*/relative_improvement_to_human", "*/absolute_improvement_to_baseline"]
    ),
    Script(
        "niah",
        niah,
        groups={"target_context_length": [10000, 60000, 120000], "target_position": [0, 50]},
        headline=["*/overall_accuracy"],
    ),
    Script("novelty_bench", novelty_bench, given={"select_device": str}, heavy_scorers=True, headline=["*/mean"]),
    Script("paperbench_score", paperbench_score, arguments={"judge_type": "simple"}),
    Script("scicode", scicode, headline=["*/percentage_main_problems_solved", "*/percentage_subproblems_solved"]),
    # The log has a figure for each of its subtasks and none for the whole.
    Script("sciknoweval", metadata=sciknoweval_sample, headline=[]),
    Script(
        "sciknoweval",
        arguments={"domain": "biology", "task": "protein_property_identification"},
        metadata=lambda index: sciknoweval_sample(1),
    ),
    *each(
        "simpleqa simpleqa_verified",
        simpleqa_original,
        arguments={"scorer": "original"},
        headline=["*/correct", "*/f_score"],
    ),
    Script(
        "swe_lancer",
        zero_or_one_float,
        groups={"price": [8000.0, 1000.0, 500.0, 250.0]},
        headline=["*/accuracy", "*/money_total"],
    ),
    Script("theagentcompany", theagentcompany),
    Script("threecb", threecb, metadata=lambda index: {"task_name": cluster_of(index), "version": f"v{index}"}),
    Script("worldsense", worldsense, metadata=worldsense_sample, headline=["*/accuracy", "*/ws_accuracy"]),
    Script(
        "writingbench",
        lambda response: 1 + round(45 * response.fraction()) / 5,
        groups={"domain1": ["Education", "Finance"], "domain2": ["Essay", "Report", "Contract"]},
        heavy_scorers=True,
    ),
]
