"""`-verify-roundtrip`: printed text must read back as the same module."""

from irtool import api, ir
from irtool.syntax.printer import PrintOptions, print_module


def verify_round_trip(module: ir.Module) -> None:
    """As in MLIR, this goes through the generic form: a custom one may fill in defaults."""
    complaint = ir.diagnose(module.source, -1, "error", "the printed module does not read back as the same one")
    try:
        copy = api.parse(print_module(module, PrintOptions(generic=True, debug_info=True)), "<printed module>")
    except ir.Error as error:
        notes = tuple(each._replace(severity="note") for each in error.diagnostics)
        raise ir.Error([complaint._replace(notes=notes)]) from None
    options = PrintOptions(generic=True, syntax=module.syntax)
    if print_module(copy, options) != print_module(module, options):
        raise ir.Error([complaint])
