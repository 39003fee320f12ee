"""Record what TensorFlow or JAX gives for the example rows that have no record, and hold irtool to those rows."""

import argparse
import re
import sys
from pathlib import Path

from tools.examples.checks import fault_of, module_of
from tools.examples.recording import Recorder
from tools.examples.rows import Row, read_entries, read_rows, write_entries
from tools.examples.tensors import RowError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.record_examples", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--all", action="store_true", help="also redo the rows that have a record")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows in whose call this is found")
    parser.add_argument("--mlir", action="store_true", help="record nothing, but print the module of each row")
    return parser.parse_args()


def record_file(path: Path, recorder: Recorder, redo: bool, only: str) -> int:
    """Gives the number of rows that are written wrongly, or that irtool departs from."""
    recorded, faults = {}, 0
    for row in read_rows(path):
        if (redo or row.record is None) and re.search(only, row.written):
            try:
                recorded[row.written] = recorder.recorded(row)
            except RowError as error:
                print(f"{path}: {row.written}\n  not recorded: {error}")
                faults += 1
    # Read it again, since its author may have gone on writing.
    entries = [recorded.get(each.written, each) if isinstance(each, Row) else each for each in read_entries(path)]
    write_entries(path, entries)
    for row in recorded.values():
        fault = fault_of(row)
        # An author who meant a valid call must see that the record is not one of values.
        if fault or (not redo and re.match(r"[a-z]+: ", row.record)):
            print(f"{path}: {row.written}\n  => {row.record[:200]}" + f"\n  irtool: {fault}" * bool(fault))
        faults += bool(fault)
    print(f"{path}: {len(recorded)} recorded, {faults} to look at")
    return faults


def main() -> int:
    arguments = parse_arguments()
    if arguments.mlir:
        for row in (row for path in arguments.files for row in read_rows(path)):
            if re.search(arguments.only, row.written):
                print(f"// {row.call}\n{module_of(row).text}")
        return 0
    recorder = Recorder()
    return int(sum(record_file(path, recorder, arguments.all, arguments.only) for path in arguments.files) > 0)


if __name__ == "__main__":
    sys.exit(main())
