"""Replacing an op by what its folders give."""

from collections.abc import Mapping, Sequence

from irtool import ir
from irtool.opdefs.definition import Trait
from irtool.opdefs.registry import definition_of, dialect_of
from irtool.rewrite.builder import changes_dtype
from irtool.rewrite.patterns import Folder, folder
from irtool.rewrite.purity import reads_reference
from irtool.rewrite.rewriter import Rewriter
from irtool.structure.queries import constant_of


class Folding:
    """For the ops of one name: their own folder, then the order of commutative operands, then the dialect's folder."""

    def __init__(self, name: str, dialect_folders: Mapping[str, Folder]) -> None:
        self._own = folder.find(name)
        self._is_commutative = Trait.COMMUTATIVE in definition_of(name).traits
        dialect = name.partition(".")[0]
        self._fallback = dialect_folders.get(dialect) or folder.find(f"{dialect}.*")

    def apply(self, op: ir.Operation, rewriter: Rewriter) -> bool:
        folded = self._own(op) if self._own else None
        if folded is None and self._is_commutative and _put_constants_last(op, rewriter):
            return True
        if folded is None and self._fallback:
            folded = self._fallback(op)
        return folded is not None and _replace(op, folded if isinstance(folded, Sequence) else [folded], rewriter)


def _put_constants_last(op: ir.Operation, rewriter: Rewriter) -> bool:
    constants = [operand for operand in op.operands if constant_of(operand) is not None]
    if not constants:
        return False
    ordered = [operand for operand in op.operands if constant_of(operand) is None] + constants
    if ordered == op.operands:
        return False
    rewriter.set_operands(op, ordered)
    return True


def _replace(op: ir.Operation, folded: Sequence[ir.Value | ir.Attribute], rewriter: Rewriter) -> bool:
    if reads_reference(op) and any(isinstance(each, ir.Value) for each in folded):
        return False  # With the op gone, its users would read the variable later than it did.
    pairs = zip(folded, op.results, strict=True)
    if any(isinstance(each, ir.Value) and changes_dtype(each.type, result.type) for each, result in pairs):
        return False
    makes_constant = any(isinstance(each, ir.Attribute) for each in folded)
    if makes_constant and None in map(constant_of, op.operands) and not rewriter.may_drop_operands(op):
        return False
    dialect = dialect_of(op.name)
    make = dialect.constant if dialect else None
    replacements = [
        each if isinstance(each, ir.Value) else make(each, result.type) if make else None
        for each, result in zip(folded, op.results, strict=True)
    ]
    if None in replacements:
        return False
    rewriter.before(op)
    rewriter.replace(op, [rewriter.insert(each) if isinstance(each, ir.Operation) else each for each in replacements])
    return True
