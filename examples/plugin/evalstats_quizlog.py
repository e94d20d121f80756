"""Teaches eval-stats a made-up format. One file holds one model's run, and the last line shows that it finished.

QUIZLOG <model> <task>
<passage> | <question> | PASS, FAIL or CRASH
END
"""

import evalstats_core as es


@es.hookimpl
def evalstats_format():
    return es.Format("quizlog")


@es.hookimpl
def evalstats_read(file, options):
    if not file.head.startswith(b"QUIZLOG "):
        return None  # not ours, so the next reader is asked

    title, *lines = [line for line in file.read().decode().splitlines() if line.strip()]
    scores = {"PASS": 1, "FAIL": 0, "CRASH": es.Missing("crash")}
    try:
        _, model, task = title.split()
        run = es.Run(options, model=model, task=task, harness="quizlog", cluster=("passage",))
        if "END" not in lines[-1:]:
            run.info.incomplete = "it has no END line"
        for line in (line for line in lines if line != "END"):
            passage, question, verdict = (part.strip() for part in line.split("|"))
            run.add(question, {"passed": scores[verdict]}, metadata={"passage": passage})
    except (ValueError, KeyError):
        raise es.UnusableLog("a line is not in the QUIZLOG format. Export it again") from None
    return [run]
