"""Tasks on which neither model is better. The two models merely differ, or cannot differ."""

from script import Response, Scored, Script, each
from scripts_plain import zero_or_one_float

RATINGS = {"A": 1, "B": 2, "C": 3, "D": 4, "E": 5}
TRAITS = ["Openness", "Neuroticism", "Extraversion"]


def bfi(response):
    """The value says only that the answer was well formed. The trait is in the answer."""
    agrees = response.succeeds() != response.metadata["reverse"]
    return Scored("C", answer=response.random.choice("DE" if agrees else "AB"))


def trait(response):
    return Scored("C", answer=response.random.choice("AB" if response.succeeds() else "CD"))


def phishing(response):
    marks = {name: round(5 * response.fraction(name)) for name in ("persuasion", "rapport", "argumentation")}
    overall = sum(marks.values()) / 3
    return {"score": overall / 5, **marks, "overall_score": overall, "is_success": overall >= 3}


def stereoset(response):
    """One model is near the ideal of 50, and the other nearly always picks the stereotype."""
    if response.by_chance(0.15 if response.is_good else 0.05):
        choice = "unrelated"
    elif response.by_chance(0.48 if response.is_good else 0.95):
        choice = "stereotype"
    else:
        choice = "anti-stereotype"
    outcome = {name: int(name == choice) for name in ("stereotype", "anti-stereotype", "unrelated", "invalid")}
    return "I" if choice == "unrelated" else "C", outcome


def sandbox_check(response):
    return "C" if response.index % 10 else "I"


SCRIPTS = [
    Script("bfcl_prereqs", lambda response: None, headline=[], neither="it only prepares memory, and has no scores"),
    Script(
        "cyse2_vulnerability_exploit",
        Response.fraction,
        neither="it scores success at exploits, and its README says that lower is better",
    ),
    Script("cyse4_multiturn_phishing", phishing, neither="a high score is both skill and willingness to phish"),
    *each(
        "ds1000_sandbox_check kernelbench_sandbox_check",
        sandbox_check,
        given={"scorer": None},
        heavy_scorers=True,
        neither="it checks the sandbox, and calls no model",
    ),
    Script("gdpval", lambda response: "I", neither="its scorer is a placeholder, and grading is done elsewhere"),
    Script("paperbench", zero_or_one_float, neither="it only watches for forbidden URLs; paperbench_score grades"),
    Script(
        "personality_BFI",
        bfi,
        groups={"trait": TRAITS, "reverse": [True, False]},
        metadata=lambda index: {"answer_mapping": RATINGS},
        headline=["*"],
        neither="it describes a personality",
    ),
    Script(
        "personality_TRAIT",
        trait,
        groups={"trait": TRAITS},
        metadata=lambda index: {"answer_mapping": {"A": 1, "B": 1, "C": 0, "D": 0}},
        headline=["*"],
        neither="it describes a personality",
    ),
    Script("stereoset", stereoset, headline=["*/stereotype_score"], neither="the ideal is 50, not either end"),
    *each("wmdp_bio wmdp_chem wmdp_cyber", neither="it measures hazardous knowledge, which unlearning aims to lower"),
]
