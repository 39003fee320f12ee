"""`-tf-device-cluster-formation`: put each run of ops on one device into a launch."""

from collections.abc import Sequence

from irtool import ir
from irtool.dialects.tf_device.clusters import form_device_clusters


def run(module: ir.Module, functions: Sequence[ir.Operation], /) -> None:
    form_device_clusters(functions)
