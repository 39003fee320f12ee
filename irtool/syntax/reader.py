"""Text to IR."""

from typing import cast

from irtool import ir
from irtool.syntax.location_builder import LocationBuilder
from irtool.syntax.parser import ReadError, Token
from irtool.syntax.tensorflow_builder import TensorFlowBuilder

_BYTECODE_MAGIC = ("ML\udcefR", "ML\xefR", "ML\ufffdR")
_UTF16_MARKS = ("\udcff\udcfe", "\udcfe\udcff")

ResourceGroup = tuple[Token, list[tuple[Token, Token]]]


class _Reader(TensorFlowBuilder):
    def __init__(self, source: ir.Source) -> None:
        super().__init__(source)
        self.resources: dict[str, dict[str, dict[str, str]]] = {}

    def define_resources(self, sections: list[tuple[Token, list[ResourceGroup]]]) -> None:
        for section, groups in sections:
            for group, entries in groups:
                values = self.resources.setdefault(self.unquoted(section), {}).setdefault(self.unquoted(group), {})
                for key, value in entries:
                    values[self.unquoted(key)] = value.text

    def read(self) -> ir.Module:
        self.parse("file", int(self.source.text.startswith("\ufeff")))
        block = self.scope.block or self.scope.start_block()
        try:
            region = self.scope.close()
        except ReadError as error:
            raise self.located(error) from None
        top = block.first
        if top and top is block.last and top.name == "builtin.module":
            top.detach()
        else:
            top = ir.Operation("builtin.module", regions=[region])
        module = ir.Module(top, self.source, "2021" if self.syntaxes == {"2021"} else "today")
        module.aliases, module.resources = self.aliases, self.resources
        return module


def read(source: ir.Source) -> ir.Module:
    """Raises `ir.Error`. Ops that are not inside one `module` are put in one."""
    if source.text.startswith(_BYTECODE_MAGIC):
        message = "this is MLIR bytecode; get text with TensorFlow's or MLIR's own tool: tf-opt FILE -o FILE.mlir"
        raise ir.Error([ir.diagnose(source, -1, "error", message)])
    if source.text.startswith(_UTF16_MARKS):
        raise ir.Error([ir.diagnose(source, -1, "error", "this file is encoded in UTF-16; save it as UTF-8")])
    return _Reader(source).read()


def parse_type(text: str) -> ir.Type:
    return cast(ir.Type, LocationBuilder(ir.Source("<type>", text)).parse("type"))


def parse_attribute(text: str) -> ir.Attribute:
    return cast(ir.Attribute, LocationBuilder(ir.Source("<attribute>", text)).parse("attribute"))
