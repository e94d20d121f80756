"""An empty run, with all that an Inspect log's header says of it."""

import os
import re
from typing import Any

from evalstats_adapters.inspect import header as facts
from evalstats_core import File, ReadOptions, Run

LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}


def start_run(header: dict[str, Any], file: File, options: ReadOptions) -> Run:
    spec = header["eval"]
    run = Run(
        options,
        model=spec["model"],
        task=spec["task"],
        harness="Inspect",
        created=facts.created(spec),
        settings=facts.settings(header),
        cluster=facts.declared_cluster(header),
        incomplete=facts.unfinished(header),
    )
    run.identity, run.model_args = spec.get("task_id"), facts.model_args(spec)
    run.meanings = LETTERS | run.meanings
    run.replaces = tuple(os.path.basename(part["log"]) for part in (spec.get("shards") or {}).get("ledger") or ())
    if shard := re.match(r"(.*\.shards)[\\/]\d+[\\/][^\\/]*$", file.path):
        run.part_of = shard[1]
    return run
