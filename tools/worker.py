"""A process that holds TensorFlow, and is replaced when TensorFlow aborts or hangs."""

import multiprocessing
import os
import resource
import signal
import traceback
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

MAX_MEMORY = 4 << 30

_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class CrashError(Exception):
    """The worker died, or ran out of time."""


class RequestError(Exception):
    """A function of the worker found fault with its arguments. It reaches the caller as it is."""


class Worker:
    """Calls the functions of one module, which is imported once; each new worker is forked from that import."""

    def __init__(self, module: str, seconds_per_call: int) -> None:
        self._module = module
        self._seconds = seconds_per_call
        self._running: tuple[BaseProcess, Connection] | None = None

    def start(self) -> Connection:
        self._running = self._running or self._start()
        return self._running[1]

    def call(self, function: str, *arguments: Any) -> Any:
        connection = self.start()
        try:
            connection.send((function, arguments))
            answer = connection.recv()
        except (EOFError, OSError):
            self.stop()
            raise CrashError(function) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _start(self) -> tuple[BaseProcess, Connection]:
        os.environ.update(_ENVIRONMENT)
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["__main__", self._module])
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, self._module, self._seconds), daemon=True)
        process.start()
        theirs.close()
        try:
            ours.recv()
        except EOFError:
            raise SystemExit("The worker did not start. Is the `tensorflow` extra installed?") from None
        return process, ours

    def stop(self) -> None:
        if self._running:
            process, connection = self._running
            self._running = None
            process.kill()
            process.join()
            connection.close()


def _serve(connection: Connection, module: str, seconds: int) -> None:
    functions = vars(import_module(module))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    for stream in (1, 2):  # Kernels log their complaints.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    connection.send("ready")
    while True:
        function, arguments = connection.recv()
        signal.alarm(seconds)
        try:
            answer = functions[function](*arguments)
        except RequestError as error:
            answer = error
        except Exception:
            answer = RuntimeError(f"In the worker: {traceback.format_exc()}")
        signal.alarm(0)
        connection.send(answer)
