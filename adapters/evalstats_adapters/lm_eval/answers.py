"""Scores for the tasks that log a model's answer beside the right one, and score it only when they aggregate."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def gold_answers(answers: Mapping[str, Sequence[str]] | Sequence[Mapping[str, str]]) -> list[str]:
    """SQuAD's answers come as one record of lists, or as a list of records."""
    if isinstance(answers, Mapping):
        return list(answers["text"])
    return [answer["text"] for answer in answers]


def exact_match(prediction: str, golds: Sequence[str]) -> float:
    return float(_words(prediction) in _gold_words(golds))


def word_f1(prediction: str, golds: Sequence[str]) -> float:
    """The overlap of words with the closest of the right answers."""
    predicted = _words(prediction)
    return max(_overlap(predicted, gold) for gold in _gold_words(golds))


def _words(text: str) -> list[str]:
    return _ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _gold_words(golds: Sequence[str]) -> list[list[str]]:
    """The right answer to a question with no answer is no words."""
    return [words for words in map(_words, golds) if words] or [[]]


def _overlap(predicted: list[str], gold: list[str]) -> float:
    if not predicted and not gold:
        return 1.0
    return 2 * (Counter(predicted) & Counter(gold)).total() / (len(predicted) + len(gold))


def tag_accuracy(gold: list[str], predicted: list[list[str]]) -> float:
    """The share of a sentence's words that are tagged rightly, as far as both lists of tags go."""
    if not isinstance(gold, list) or not isinstance(predicted, list):
        raise ValueError("not tags")
    tags = [tag for part in predicted for tag in part]
    right = [wanted == given for wanted, given in zip(gold, tags, strict=False)]
    return sum(right) / len(right) if right else 0.0
