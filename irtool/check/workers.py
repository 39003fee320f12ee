"""Checking many files on many cores."""

import gc
import os
import signal
import sys
from collections.abc import Generator, Iterator, Sequence

from irtool import ir, plugins
from irtool.check import Task, Verdict, check_file

_MOST_WORKERS_ON_WINDOWS = 61  # Windows cannot wait for more processes than this at once.


def check_all(tasks: Sequence[Task], jobs: int, plugin_names: Sequence[str]) -> Generator[Verdict, None, None]:
    """The verdicts, in the order of the tasks."""
    if len(tasks) == 1 and not plugins.suspects():  # A plugin could end this process with any status.
        yield check_file(tasks[0])
        return
    done = 0
    while done < len(tasks):
        for verdict in _until_a_worker_dies(tasks[done:], jobs, plugin_names):
            done += 1
            yield verdict
        # The system kills a worker that runs out of memory. Check the next file alone, to see whether it was the cause.
        for task in tasks[done : done + 1]:
            done += 1
            death = ir.Diagnostic(
                "error", "the process that checked this file was killed", task.path, notes=plugins.suspects()
            )
            yield from list(_until_a_worker_dies([task], 1, plugin_names)) or [Verdict(task.path, [death], {})]


def _until_a_worker_dies(tasks: Sequence[Task], jobs: int, plugin_names: Sequence[str]) -> Iterator[Verdict]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children

    if sys.platform == "win32":
        jobs = min(jobs, _MOST_WORKERS_ON_WINDOWS)
    with ProcessPoolExecutor(min(jobs, len(tasks)), initializer=_start_worker, initargs=(plugin_names,)) as pool:
        try:
            for future in [pool.submit(check_file, task) for task in tasks]:
                yield future.result()
        except BrokenExecutor:
            return
        except BaseException:  # Ctrl-C, or nobody reads on: do not wait for the other files.
            for worker in active_children():
                worker.kill()
            raise


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, and they would wait for more files for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _start_worker(plugin_names: Sequence[str]) -> None:
    from threading import Thread

    Thread(target=_end_with_parent, daemon=True).start()
    gc.enable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for name in plugin_names:
        plugins.load(name)
