"""`-verify-roundtrip`: printed text must read back as the same module."""

from irtool import api, ir
from irtool.syntax.printer import PrintOptions, print_module

_GENERIC = PrintOptions(generic=True)


def verify_round_trip(module: ir.Module) -> None:
    expected = print_module(module, _GENERIC)
    for form, options in (("custom", PrintOptions(debug_info=True)), ("generic", _GENERIC)):
        complaint = ir.diagnose(module.source, -1, "error", f"the {form} form does not read back as the same module")
        try:
            copy = api.parse(print_module(module, options), f"<{form} form>")
        except ir.Error as error:
            notes = tuple(each._replace(severity="note") for each in error.diagnostics)
            raise ir.Error([complaint._replace(notes=notes)]) from None
        if print_module(copy, _GENERIC._replace(syntax=module.syntax)) != expected:
            raise ir.Error([complaint])
