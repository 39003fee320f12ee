"""Run our own passes under `-verify-values` on every module of some suites, and print those whose values change."""

import argparse
import gzip
import json
import sys
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import irtool
from irtool.comparing.passes import ValueChecker
from irtool.pipeline.running import run_pipeline
from irtool.pipeline.steps import parse_pipeline

PIPELINES = ("tf-shape-inference", "refine-shapes,fold-shapes", "tf-standard-pipeline{enable-inliner},cse")


def cases_in(path: Path) -> Iterator[tuple[str, str | Path, list[str]]]:
    """The name, the module and the pipelines of each case. A model, or a case that names none, gets the usual ones."""
    if not path.name.endswith(".jsonl.gz"):
        yield path.name, gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path, [*PIPELINES]
        return
    for case in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        if "input" in case:
            yield case["name"], case["input"], [case["pipeline"]] if case.get("pipeline") else [*PIPELINES]


def outcome_of(source: str | Path, pipeline: str) -> tuple[str, str]:
    try:
        module = irtool.load(source, with_state=True) if isinstance(source, Path) else irtool.parse(source)
        run_pipeline(module, parse_pipeline(pipeline), [ValueChecker()])
    except irtool.Error as error:
        return "changed" if "changed values" in str(error) else "refused", str(error)
    except Exception:
        return "crashed", traceback.format_exc()
    doubts = [each.message for each in module.diagnostics if "after pass" in each.message]
    return "unknown" if any("only an infinity" not in each for each in doubts) else "kept", ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.verify_passes", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="suites (.jsonl.gz), or models")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case")
    parser.add_argument("--only", default="", help="take the cases whose names hold this")
    parser.add_argument("--skip", action="append", default=[], help="leave out the cases whose names end in this")
    arguments = parser.parse_args()
    cases = [case for path in arguments.paths for case in cases_in(path) if arguments.only in case[0]]
    cases = [case for case in cases if not case[0].endswith(tuple(arguments.skip))]
    counts: Counter[str] = Counter()
    for name, source, pipelines in cases[:: arguments.every]:
        for pipeline in pipelines:
            outcome, details = outcome_of(source, pipeline)
            counts[outcome] += 1
            if outcome in ("changed", "crashed"):
                print(f"{name} [{pipeline}]: {details}", flush=True)
    print(", ".join(f"{counts[each]} {each}" for each in ("kept", "unknown", "refused", "changed", "crashed")))
    return int(bool(counts["changed"] or counts["crashed"] or not counts["kept"]))


if __name__ == "__main__":
    sys.exit(main())
