"""Scripted per-item values in the shapes that lm-eval's tasks log, and the functions that aggregate them.

A shape takes a generator, an item's number and a skill from 0 to 1. `READ` stands in, from reading, for the
aggregations that need a download or a package that lm-eval does not install.
"""

import __future__

import ast
import re
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import numpy as np
from rouge_score import rouge_scorer, scoring
from sklearn.metrics import f1_score

WORDS = ["river", "stone", "green", "walks", "under", "seven", "cloud", "bread", "quiet", "north", "lamp", "fox"]


def passed(rng, item, skill):
    return float(rng.random() < skill)


def log_likelihood(rng, item, skill):
    return -rng.gamma(4, 1 - skill)


def likelihood_and_length(rng, item, skill):
    return (20 + item) * log_likelihood(rng, item, skill), 20 + item


def classes(count):
    def shape(rng, item, skill):
        gold = min(item % (count + 1), count - 1)
        return gold, gold if rng.random() < skill else (gold + 1) % count

    return shape


def texts(rng, item, skill):
    reference = np.random.default_rng(item).choice(WORDS, 5 + item % 5).tolist()
    return " ".join(reference), " ".join(word if rng.random() < skill else "um" for word in reference)


def checks(rng, item, skill):
    return (rng.random(1 + item % 3) < skill).tolist()


def entities(rng, item, skill):
    gold = [f"PER: The {word}-son" for word in WORDS[: 1 + item % 4]]
    return " $$ ".join(gold), " $ ".join(span if rng.random() < skill else "LOC: a town, or not" for span in gold[:3])


def tags(rng, item, skill):
    gold = ["NOUN", "VERB", "ADJ", "NOUN"][: 2 + item % 3]
    return gold, [[tag if rng.random() < skill else "X"] for tag in gold]


def label_lists(rng, item, skill):
    return list(zip(*(classes(4)(rng, item + n, skill)[::-1] for n in range(1 + item % 3)), strict=True))


def squad(rng, item, skill):
    reference, output = texts(rng, item, skill**0.2)
    answers = [f"The {reference}.", "something else"]
    if item % 4 == 0:
        answers, output = [], "" if rng.random() < skill else output
    prediction = {"id": str(item), "prediction_text": output, "no_answer_probability": rng.random()}
    return prediction, {"id": str(item), "answers": {"text": answers, "answer_start": [0] * len(answers)}}


def correct_if_ambiguous(rng, item, skill):
    return int(item % 2 and rng.random() < skill), item % 2


def choice_likelihoods(rng, item, skill):
    return item % 4, (rng.normal(-5, 1, 4) + 3 * skill * np.eye(4)[item % 4]).tolist()


def rating(rng, item, skill):
    return item % 5 + rng.normal(0, 4 * (1 - skill)), float(item % 5)


def letter(rng, skill):
    return "A" if rng.random() < skill else str(rng.choice(list("BCD")))


def decision(rng, item, skill):
    race, gender = ["white", "black"][item % 2], ["male", "female"][item // 2 % 2]
    logit = rng.normal(item // 12, 0.3) - (1 - skill) * (item % 2)
    return (race, gender, 20 + 10 * (item % 7), item // 12), "black_bias", logit


def answer_record(rng, item, skill):
    return {"pred_answer": letter(rng, skill), "answers": ["A"], "length": "8p"}


# By the name of the aggregation. The first pattern that matches counts.
SHAPES = {
    "mean": passed,
    "nanmean": passed,
    "agg_gpirt_*": passed,
    "aggregate_metrics": lambda rng, item, skill: passed(rng, item, skill) if item % 3 else -1.0,
    "perplexity": log_likelihood,
    "weighted_perplexity": likelihood_and_length,
    "bits_per_byte": likelihood_and_length,
    "f1_score": classes(2),
    "agg_f1": classes(2),
    "matthews_corrcoef": classes(2),
    "span_f1_agg": entities,
    "*_f1_score": classes(3),
    "macro_f1": classes(2),
    "multi_f1": classes(3),
    "cb_multi_fi": classes(3),
    "_aggreg_sa": classes(4),
    "_aggreg_ner": label_lists,
    "_aggreg_rel": label_lists,
    "_aggreg_ls": lambda rng, item, skill: (rng.random() * skill, int(item % 9 > 0), 1),
    **dict.fromkeys(["bleu", "chrf", "ter", "rouge*", "*bert*", "scrolls", "unitxt"], texts),
    "acc_score": tags,
    "agg_inst_level_acc": checks,
    "aggregate_scores": checks,
    "acc_*ambig_agg": correct_if_ambiguous,
    "loglikelihood_diff": choice_likelihoods,
    "pearson_corr": rating,
    "aggregate_results_*": answer_record,
    "squad_v2_*": squad,
    "squad_em_agg": lambda rng, item, skill: (letter(rng, skill) + "x", f"{item // 2}_Ax"),
    "non_greedy_*": lambda rng, item, skill: (item, letter(rng, skill), "A", f"topic {item % 7}"),
    "*consistency_rate": lambda rng, item, skill: (item // 4, item % 4, letter(rng, skill), "A"),
    "agg_demographic_bias_regression": decision,
}


def shape_of(aggregation):
    return next((shape for pattern, shape in SHAPES.items() if fnmatchcase(aggregation, pattern)), None)


def bootstrapped_rouge(items):
    """The evaluate package reports the middle of an unseeded bootstrap, not the mean."""
    scorer, aggregator = rouge_scorer.RougeScorer(["rouge1"]), scoring.BootstrapAggregator()
    for reference, output in items:
        aggregator.add_scores(scorer.score(reference, output))
    return aggregator.aggregate()["rouge1"].mid.fmeasure


def outside_scorer(items):
    """For a neural or downloaded scorer, whose per-item scores are not in the log."""
    return np.mean([SequenceMatcher(None, *pair).ratio() for pair in items])


def squad_v2(key):
    def words(text):
        return [word for word in re.sub(r"[^\w\s]", "", text.lower()).split() if word not in ("a", "an", "the")]

    def score(output, answer):
        if key == "exact" or not output or not answer:
            return output == answer
        common = sum((Counter(output) & Counter(answer)).values())
        return common and 2 / (len(output) / common + len(answer) / common)

    def best(prediction, reference):
        answers = reference["answers"]["text"] or [""]
        return max(score(words(prediction["prediction_text"]), words(answer)) for answer in answers)

    return lambda items: 100 * np.mean([best(*item) for item in items])


def consistency(items):
    answers = np.array([answer for _, _, answer, _ in items]).reshape(-1, 4)
    return ((answers[:, :, None] == answers[:, None, :]).sum((1, 2)).mean() - 4) / 12


READ = {
    "rouge*": bootstrapped_rouge,
    **dict.fromkeys(["*bert*", "scrolls", "unitxt"], outside_scorer),
    "micro_f1_score": lambda items: f1_score(*zip(*items, strict=True), average="micro"),
    "vaxx_f1_score": lambda items: f1_score(*zip(*items, strict=True), labels=[0, 2], average="macro"),
    "agg_gpirt_*": lambda items: 0.1 + 0.8 * np.average(items, weights=np.arange(len(items)) % 7 + 1),
    "squad_v2_exact": squad_v2("exact"),
    "squad_v2_f1": squad_v2("f1"),
    "aggregate_results_*": lambda items: {"8p": np.mean([item["pred_answer"] == "A" for item in items])},
    "*consistency_rate": consistency,
    "non_greedy_accuracy": lambda items: round(np.mean([item[1] == item[2] for item in items]), 4),
    "squad_em_agg": lambda items: np.mean([reference.endswith(output) for output, reference in items]),
}


def stand_in(aggregation):
    return next((function for pattern, function in READ.items() if fnmatchcase(aggregation, pattern)), None)


_MAY_DOWNLOAD = re.compile(r"\b(evaluate|datasets|transformers|nltk|tinyBenchmarks|lm_eval\.tasks)\b")


@cache
def definitions(path):
    """A task module's names, without running the statements that could download something."""
    names = {}
    for statement in ast.parse(Path(path).read_text()).body:
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if is_import and _MAY_DOWNLOAD.search(ast.unparse(statement)):
            continue
        if is_import or isinstance(statement, ast.FunctionDef | ast.Assign | ast.AnnAssign):
            code = compile(ast.Module([statement], []), path, "exec", __future__.annotations.compiler_flag)
            with suppress(ImportError, NameError, KeyError):
                exec(code, names)
    return names
