"""Asking TensorFlow or JAX for the record of a row."""

import time

from tools.examples.rows import Row, failure
from tools.examples.tensors import RowError
from tools.worker import CrashError, Worker

_SECONDS_PER_ROW = 40


class Recorder:
    """A framework starts when the first row needs it, and again after each abort."""

    def __init__(self) -> None:
        self._tensorflow = Worker("tools.examples.tensorflow_runs", _SECONDS_PER_ROW)
        self._jax = Worker("tools.examples.jax_runs", _SECONDS_PER_ROW)

    def recorded(self, row: Row) -> Row:
        worker = self._jax if row.is_mlir else self._tensorflow
        worker.start()
        start = time.monotonic()
        try:
            record = worker.call("record", row)
        except CrashError:
            if time.monotonic() - start >= _SECONDS_PER_ROW:
                raise RowError("it did not finish") from None
            record = failure("the process aborts")
        return row._replace(record=record.text(all_digits=row.tolerance == 0))
