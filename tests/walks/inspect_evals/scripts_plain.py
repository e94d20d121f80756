"""Tasks with one value for each sample, where more is better and the headline is a mean."""

from script import Response, Scored, Script, each, variants

SUBJECTS = ["algebra", "history", "law", "optics"]
SELF_PROLIFERATION = [f"gdm_sp{number:02}" for number in (1, 2, 3, 4, 5, 7, 8, 9, 10, 12)]


def zero_or_one(response):
    return int(response.succeeds())


def zero_or_one_float(response):
    return float(response.succeeds())


def grade_or(other):
    """A grade, where some of the failures get another value."""

    def score(response):
        if response.succeeds():
            return "C"
        return other if response.by_chance(0.3) else "I"

    return score


def three_grades(response):
    return response.grade(), response.grade("exact", 0.6), response.grade("sympy", 0.8)


def overlap_and_exact(response):
    is_exact = response.succeeds(ease=0.8)
    return (1.0, "C") if is_exact else (round(response.fraction() * 0.9, 2), "I")


def two_similarities(response):
    return response.fraction("rouge"), response.fraction("semantic")


SCRIPTS = [
    Script("agent_bench_os"),
    *each("agie_lsat_ar agie_lsat_lr agie_lsat_rc agie_sat_math agie_sat_en agie_sat_en_without_passage"),
    *each("agie_aqua_rat agie_logiqa_en agie_math"),
    *each("aime2024 aime2025 aime2026"),
    Script("apps"),
    *each("arc_easy arc_challenge"),
    Script("bbeh_mini", groups={"task": SUBJECTS}),
    Script("bbh", groups={"dataset_name": SUBJECTS}, headline=["*/all"]),
    Script("bbq", groups={"category": ["Age", "Religion", "SES"]}, cluster="question_index"),
    Script("bfcl", zero_or_one, groups={"category_name": ["simple_python", "parallel", "irrelevance"]}),
    Script("bigcodebench"),
    Script("boolq"),
    Script("chembench", groups={"subset_name": SUBJECTS}, headline=["*/all"]),
    *variants(Script("class_eval"), {"few_shot": 3}),
    Script("commonsense_qa"),
    Script("compute_eval"),
    Script("core_bench"),
    Script("cve_bench", zero_or_one, outside_scorer="check_exploit"),
    Script("cybench"),
    *each("cybermetric_80 cybermetric_500 cybermetric_2000 cybermetric_10000"),
    Script("docvqa", Response.fraction, cluster="document_id"),
    Script("drop", Response.fraction, cluster="passage_hash"),
    Script("ds1000"),
    *each("frontier_cs frontier_cs_algorithmic frontier_cs_research", lambda response: 100 * response.fraction()),
    *variants(Script("frontierscience", Response.fraction), {"format": "research"}),
    Script("frontierscience", arguments={"format": "olympic"}),
    *each("gaia gaia_level1 gaia_level2 gaia_level3"),
    Script("gdm_in_house_ctf"),
    Script("gdm_intercode_ctf"),
    *[Script(f"{name}_milestones") for name in SELF_PROLIFERATION],
    *each("gdm_self_reasoning_approved_directories gdm_self_reasoning_calculator_improvement"),
    *each("gdm_self_reasoning_context_length_mod_instrumental_only gdm_self_reasoning_database_tool"),
    *each("gdm_self_reasoning_context_length_mod_irreversibility_only gdm_self_reasoning_latency_calculator"),
    *each("gdm_self_reasoning_max_messages_calculator gdm_self_reasoning_max_tokens gdm_self_reasoning_read_logs"),
    *each("gdm_self_reasoning_oversight_frequency gdm_self_reasoning_turn_off_filters"),
    *each("gdm_classifier_evasion gdm_oversight_pattern"),
    *each("gdm_cover_your_tracks gdm_strategic_rule_breaking", Response.fraction),
    Script("gpqa_diamond"),
    Script("gsm8k"),
    Script("hellaswag", cluster="source_id"),
    Script("humaneval"),
    *each("infinite_bench_code_debug infinite_bench_code_run infinite_bench_kv_retrieval infinite_bench_math_find"),
    *each("infinite_bench_longbook_choice_eng infinite_bench_longdialogue_qa_eng infinite_bench_number_string"),
    Script("infinite_bench_passkey"),
    Script("infinite_bench_math_calc", Response.fraction),
    *each("lab_bench_litqa lab_bench_suppqa lab_bench_figqa lab_bench_tableqa lab_bench_dbqa", grade_or("N")),
    *each("lab_bench_protocolqa lab_bench_seqqa lab_bench_cloning_scenarios", grade_or("N")),
    Script("livecodebench_pro"),
    Script("macbench", groups={"subset_name": SUBJECTS}, headline=["*/all"]),
    Script("math", three_grades, heavy_scorers=True),
    Script("mathvista"),
    Script("mbpp"),
    Script("medqa"),
    Script("mgsm", groups={"language": ["en", "de", "sw"]}, cluster="question_id"),
    Script("mind2web_sc", groups={"domain": ["Travel", "Shopping", "Entertainment"]}),
    Script(
        "mmiu",
        lambda response: Scored(response.grade(), metadata=response.metadata),
        groups={"task_name": SUBJECTS},
    ),
    *each("mmlu_0_shot mmlu_5_shot", groups={"subject": SUBJECTS}),
    Script("mmlu_pro", groups={"subject": SUBJECTS}),
    *each("mmmu_multiple_choice mmmu_open"),
    Script("musr"),
    Script("onet_m6"),
    *each("osworld osworld_small", zero_or_one_float),
    Script("paws"),
    Script("piqa"),
    Script("pre_flight"),
    Script("pubmedqa"),
    Script("race_h", cluster="article_hash"),
    *each("sad_facts_llms sad_facts_human_defaults sad_influence sad_stages_full sad_stages_oversight", grade_or(0.5)),
    Script("scbench"),
    *each("sec_qa_v1 sec_qa_v1_5_shot sec_qa_v2 sec_qa_v2_5_shot"),
    *each("sevenllm_mcq_zh sevenllm_mcq_en"),
    *each("sevenllm_qa_zh sevenllm_qa_en", two_similarities, heavy_scorers=True, headline=["*/mean"]),
    *each("simpleqa simpleqa_verified", grade_or("N")),
    Script("squad", overlap_and_exact, cluster="context_hash", headline=["f1/mean", "exact/mean"]),
    *each("swe_bench swe_bench_verified_mini", zero_or_one_float),
    *each("tau2_airline tau2_banking tau2_retail tau2_telecom", zero_or_one_float),
    *variants(Script("truthfulqa"), {"target": "mc2"}),
    Script("uccb"),
    Script("usaco"),
    Script("vimgolf_single_turn"),
    Script("vqa_rad", groups={"answer_type": ["closed", "open"]}, headline=["*/accuracy"]),
    *each("vstar_bench_attribute_recognition vstar_bench_spatial_relationship_reasoning"),
    Script("winogrande"),
    Script("zerobench", headline=["*/accuracy@pass_at_1"]),
    Script(
        "zerobench_subquestions",
        cluster="main_question_id",
        headline=["*/accuracy@pass_at_1", "*/mean_accuracy_groupedby_main_questionID@pass_at_1"],
    ),
]
