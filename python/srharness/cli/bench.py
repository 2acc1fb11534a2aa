"""`srharness bench`: runs the search on each problem of a suite, and sums up."""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

from mathstation import _core
from srharness.cli import arguments, steering
from srharness.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from srharness.benchmark.scoring import Record
    from srharness.benchmark.suites import Problem, Rows
    from srharness.expression import Expression


def _fraction(text: str) -> float:
    return 0.0 if text.strip("0.") == "" else arguments.positive(text)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", type=Path, metavar="SUITE", help="a JSON suite, or LLM-SRBench's folder")
    add("--anonymise", "--anonymize", action="store_true", help="hide the names and units")
    add("--noise", type=_fraction, default=0.0, metavar="FRACTION", help="of the target's RMS")
    add("--only", action="append", metavar="PATTERN", help="problems to run, such as 'lsr_synth/*'")
    add("--sample", type=arguments.count, metavar="N", help="a random N problems, by the seed")
    arguments.add_limits(parser)
    add("--json", action="store_true", help="print every record and the summary as one object")
    add("--dir", type=Path, metavar="DIR", help="keep the records here")
    steering.add_options(parser)


def _selected(problems: list[Problem], options: argparse.Namespace) -> list[Problem]:
    import random
    from fnmatch import fnmatchcase

    patterns = options.only or ["*"]
    problems = [p for p in problems if any(fnmatchcase(p.name, pattern) for pattern in patterns)]
    if not problems:
        raise InputError(f"{options.suite} has no problem named {' or '.join(patterns)}")
    if options.sample and options.sample < len(problems):
        return random.Random(options.seed).sample(problems, options.sample)
    return problems


def _summary_lines(summary: Record) -> list[str]:
    from srharness.result import figure

    total = summary["problems"]
    lines = [f"problems                {total}, of which {summary['failures']} failed to run"]
    for label, key in (("symbolic accuracy", "exact"), ("right structure", "right_structure")):
        lines.append(f"{label:<24}{summary[key]} ({summary[key] / total:.1%})")
    for label, prefix in (("in domain", ""), ("out of domain", "ood_")):
        if f"{prefix}nmse" in summary:
            nmse, accuracy = figure(summary[f"{prefix}nmse"]), summary[f"{prefix}accuracy"]
            lines.append(f"{label:<24}median NMSE {nmse}, mean Acc0.1 {accuracy:.1%}")
    if "tokens" in summary:
        cost = (
            f"{summary['tokens']:,.0f} tokens, ${summary['usd']:.3f}, {summary['calls']:.1f} calls"
        )
        lines.append(f"mean a problem          {cost}; {summary['stopped_short']} stopped short")
    return [*lines, f"median time             {figure(summary['median_seconds'])} s"]


def run(options: argparse.Namespace) -> int:
    from srharness.benchmark.journal import Journal
    from srharness.benchmark.scoring import attempt, summarise
    from srharness.benchmark.suites import TARGET, load_suite
    from srharness.result import figure
    from srharness.search import find_law

    problems = _selected(load_suite(options.suite), options)
    suite = options.suite
    content = suite.read_bytes() if suite.is_file() else bytes(suite.resolve())
    limit = arguments.time_limit(options)
    conditions = {"seed": options.seed, "noise": options.noise, "anonymise": options.anonymise}
    settings = conditions | {
        "suite": hashlib.sha256(content).hexdigest(),
        "time": limit,
        "evaluations": options.evaluations,
        "version": _core.__version__,
    }
    steered = steering.settings(options)
    if steered:
        settings["harness"] = {k: v for k, v in steered.items() if k not in ("budget", "threads")}
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]
    path = options.dir / "bench.jsonl" if options.dir else Path("runs", f"bench-{digest}.jsonl")
    journal = Journal(path, settings)
    costs: dict[str, Record] = {}
    if journal.records:
        print(f"resuming from {path}, which holds {len(journal.records)} problems", file=sys.stderr)

    def solve(name: str, rows: Rows, units: dict[str, list[float]] | None) -> Expression:
        table: dict[str, Any] = {"target_name": TARGET, "units": units}
        if steered:
            from srharness.harness import Harness

            folder = path.with_suffix("") / hashlib.sha256(name.encode()).hexdigest()[:16]
            result = Harness(rows.columns, rows.target, directory=folder, **table, **steered).run()
            costs[name] = {**(result.usage or {}), "stop": result.stop, "notes": result.notes}
        else:
            limits = {"time_limit": limit, "max_evaluations": options.evaluations}
            how = {"seed": options.seed, "threads": options.threads}
            result = find_law(rows.columns, rows.target, **table, **limits, **how)
        if result.stop == "interrupted":
            raise KeyboardInterrupt
        return result.law.expression

    for place, problem in enumerate(problems, 1):
        if problem.name not in journal.records:
            record = attempt(problem, partial(solve, problem.name), **conditions)
            record |= costs.get(problem.name, {})
            if record.get("stop") == "failed" and not record["calls"]:
                raise InputError(record["notes"][-1])  # These would not be the model's figures.
            journal.add(record)
            outcome = f"{record['verdict']}, {figure(record['seconds'])} s"
            if "tokens" in record:
                outcome += f", {record['tokens']:,} tokens, ${record['usd']:.3f}, {record['stop']}"
            detail = record.get("error", record["formula"])
            print(f"{place}/{len(problems)} {problem.name}: {outcome}: {detail}", file=sys.stderr)
    records = [journal.records[problem.name] for problem in problems]
    summary = summarise(records)
    if options.json:
        print(json.dumps({**summary, "settings": settings, "records": records}))
    else:
        print("\n".join(_summary_lines(summary)))
    if not (options.dir or steered):
        path.unlink()
    return 0
