"""`srharness bench`: runs the search on each problem of a suite, and sums up."""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
from pathlib import Path

from mathstation import _core
from srharness.cli import arguments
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
    from srharness.cli.report import figure

    total = summary["problems"]
    lines = [f"problems                {total}, of which {summary['failures']} failed to run"]
    for label, key in (("symbolic accuracy", "exact"), ("right structure", "right_structure")):
        lines.append(f"{label:<24}{summary[key]} ({summary[key] / total:.1%})")
    for label, prefix in (("in domain", ""), ("out of domain", "ood_")):
        if f"{prefix}nmse" in summary:
            nmse, accuracy = figure(summary[f"{prefix}nmse"]), summary[f"{prefix}accuracy"]
            lines.append(f"{label:<24}median NMSE {nmse}, mean Acc0.1 {accuracy:.1%}")
    return [*lines, f"median time             {figure(summary['median_seconds'])} s"]


def run(options: argparse.Namespace) -> int:
    from srharness.benchmark.journal import Journal
    from srharness.benchmark.scoring import attempt, summarise
    from srharness.benchmark.suites import TARGET, load_suite
    from srharness.cli.report import figure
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
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]
    path = options.dir / "bench.jsonl" if options.dir else Path("runs", f"bench-{digest}.jsonl")
    journal = Journal(path, settings)
    if journal.records:
        print(f"resuming from {path}, which holds {len(journal.records)} problems", file=sys.stderr)

    def solve(rows: Rows, units: dict[str, list[float]] | None) -> Expression:
        result = find_law(
            rows.columns,
            rows.target,
            target_name=TARGET,
            units=units,
            time_limit=limit,
            max_evaluations=options.evaluations,
            seed=options.seed,
            threads=options.threads,
        )
        if result.stop == "interrupted":
            raise KeyboardInterrupt
        return result.law.expression

    for place, problem in enumerate(problems, 1):
        if problem.name not in journal.records:
            journal.add(record := attempt(problem, solve, **conditions))
            outcome = f"{record['verdict']}, {figure(record['seconds'])} s"
            detail = record.get("error", record["formula"])
            print(f"{place}/{len(problems)} {problem.name}: {outcome}: {detail}", file=sys.stderr)
    records = [journal.records[problem.name] for problem in problems]
    summary = summarise(records)
    if options.json:
        print(json.dumps({**summary, "settings": settings, "records": records}))
    else:
        print("\n".join(_summary_lines(summary)))
    if not options.dir:
        path.unlink()
    return 0
