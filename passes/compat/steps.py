"""The step of each op that needs the graph. Any other op is plain: see `Solver.infer`."""

from irtool import ir

from . import branches, calls, casts, datasets, lists, loops, regions, variables, xla
from .op_sets import ARITHMETIC, CASTS
from .solver import Solver, Step


def _keep_declared_types(solver: Solver, op: ir.Operation) -> None:
    pass


STEPS: dict[str, Step] = {
    **dict.fromkeys(("tf.LegacyCall", "tf.PartitionedCall", "tf.StatefulPartitionedCall"), calls.call),
    "tf.TPUPartitionedCall": calls.call,
    **dict.fromkeys(("func.call", "tf_device.cluster_func"), calls.receive_results),
    "func.return": calls.return_,
    **dict.fromkeys(("tf.Case", "tf.If"), branches.functional_branches),
    **dict.fromkeys(("tf.CaseRegion", "tf.IfRegion"), branches.region_branches),
    "tf.While": loops.functional_loop,
    "tf.WhileRegion": loops.region_loop,
    **dict.fromkeys(("tf_executor.graph", "tf_executor.island"), regions.graph_or_island),
    "tf_executor.NextIteration.Sink": regions.next_iteration,
    **dict.fromkeys(("tf_device.cluster", "tf_device.launch"), regions.device_region),
    **dict.fromkeys(CASTS, casts.cast),
    **dict.fromkeys(ARITHMETIC, casts.arithmetic),
    **dict.fromkeys(lists.CONSTRUCTORS, lists.constructor),
    "tf.TensorListPopBack": lists.pop_back,
    "tf.VarHandleOp": variables.variable_handle,
    **dict.fromkeys(("tf.Restore", "tf.RestoreV2"), variables.restore),
    **dict.fromkeys(datasets.FUNCTION_ATTRIBUTES, datasets.dataset_function),
    **dict.fromkeys(xla.SCALAR_COMPUTATIONS, xla.scalar_computations),
    "tf.XlaHostCompute": xla.host_compute,
    "tf._XlaHostComputeMlir": xla.embedded_host_compute,
    "tf.XlaCallModule": _keep_declared_types,
}
