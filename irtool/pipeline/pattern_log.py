"""`-debug-patterns` and `-stop-after-patterns`."""

import sys

from irtool import ir
from irtool.pipeline.running import Observer
from irtool.pipeline.steps import Step
from irtool.rewrite.watching import Application, PatternWatch


class PatternLog(Observer):
    """While its `watch` is active, it reports each application with the pass that made it, if `is_shown`."""

    def __init__(self, module: ir.Module, is_shown: bool, limit: int | None) -> None:
        self.watch = PatternWatch(self._show if is_shown else None, limit)
        self._module = module
        self._pass = ""

    def before_pass(self, module: ir.Module, step: Step) -> None:
        self._pass = step.name

    def _show(self, application: Application) -> None:
        message = f"{self._pass}: {application.describe(self._module)}"
        remark = ir.diagnose(self._module.source, application.op.position, "remark", message)
        print(remark._replace(excerpt=""), file=sys.stderr)
