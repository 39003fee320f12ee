"""IR to text, as TensorFlow prints it."""

from collections.abc import Iterable, Iterator

from irtool import ir
from irtool.syntax.attribute_printer import print_attribute
from irtool.syntax.op_printer import Printer, PrintOptions
from irtool.syntax.strings import bare_or_quoted

__all__ = ["PrintOptions", "module_pieces", "print_attribute", "print_module", "print_op"]

_DEFAULTS = PrintOptions()


def print_module(module: ir.Module, options: PrintOptions = _DEFAULTS) -> str:
    return "".join(module_pieces(module, options))


def print_op(op: ir.Operation, generic: bool = False) -> str:
    """One op, with the names that its values have in the function around it."""
    scope = op
    while scope.parent and (scope is op or scope.name != ir.FUNCTION) and op.name not in (ir.FUNCTION, ir.MODULE):
        scope = scope.parent
    printer = Printer(ir.Module(op, ir.Source("", "")), PrintOptions(generic, local_scope=True), scope)
    wrapper = op.parent
    if wrapper and wrapper in printer.names.wrapped:  # Its values go by the wrapper's names.
        printer.names.name_as_wrapper(op, wrapper)
    text = printer.text()
    return "".join(printer.values.pieces(text)).removesuffix("\n")


def module_pieces(module: ir.Module, options: PrintOptions = _DEFAULTS) -> Iterator[str]:
    """The text in pieces, so that large constants need never be in memory as text. Any error comes before the first."""
    printer = Printer(module, options)
    text = printer.text()
    if printer.aliases.number():
        text = printer.aliases.definitions(early=True) + printer.text() + printer.aliases.definitions(early=False)
    yield from printer.values.pieces(text)
    printer.values.forget()
    if not options.local_scope:
        yield from _resource_section(module, printer.values.resource_keys, options.elide_resources_above)


def _resource_section(module: ir.Module, used_keys: Iterable[str], elide_above: int | None) -> Iterator[str]:
    """The builtin dialect's resources that are still used, in the order of their uses, and all of anyone else's."""
    sections = {name: dict(groups) for name, groups in module.resources.items()}
    if blobs := sections.get("dialect_resources", {}).get("builtin"):
        sections["dialect_resources"]["builtin"] = {key: blobs[key] for key in used_keys if key in blobs}
    if not any(entries for groups in sections.values() for entries in groups.values()):
        return
    if elide_above is not None:
        for groups in sections.values():
            for group, entries in groups.items():
                groups[group] = {key: value for key, value in entries.items() if len(value) <= elide_above}
    sections = {name: groups for name, groups in sections.items() if any(groups.values())}
    yield "\n{-#" if sections else "\n{-#\n"
    for section_number, (section, groups) in enumerate(sections.items()):
        yield f"{',' if section_number else ''}\n  {bare_or_quoted(section)}: {{"
        for group_number, group in enumerate(filter(groups.get, groups)):
            yield f"{',' if group_number else ''}\n    {bare_or_quoted(group)}: {{"
            for number, (key, value) in enumerate(groups[group].items()):
                yield f"{',' if number else ''}\n      {bare_or_quoted(key)}: "
                yield value
            yield "\n    }"
        yield "\n  }"
    yield "\n#-}\n"
