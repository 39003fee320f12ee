"""Equalities that fix a product of sizes, such as `h * w == 64`, used to rewrite other conditions."""

from irtool.shapes.conditions import Claim, Condition, Operator, Relation
from irtool.shapes.dims import SizeRebuilder, plain, total
from irtool.shapes.errors import ShapeError
from irtool.shapes.polynomial import Dim, Expr, Monomial, exact_quotient, polynomial


def fixed_product(condition: Condition) -> tuple[Dim, Dim] | None:
    """The product that an equality fixes, and its value."""
    if not isinstance(condition, Relation) or condition.operator is not Operator.EQUALS:
        return None
    gap = condition.left - condition.right
    if not isinstance(gap, Expr) or abs(gap.terms[0][1]) != 1:
        return None
    monomial, sign = gap.terms[0]
    product = polynomial([(monomial, 1)])
    return product, product - gap * sign


def with_product(condition: Condition, product: Dim, value: Dim) -> Claim:
    """`condition`, with `value` in the place of `product`."""
    try:
        return condition.substituted(_Replacer(product, value))
    except ShapeError:
        return condition


class _Replacer(SizeRebuilder):
    def __init__(self, product: Dim, value: Dim) -> None:
        super().__init__(mark=plain)
        self._product = product
        self._value = value

    def _sum(self, dim: Expr) -> Dim:
        rebuilt = super()._sum(dim)
        return total([self._term(*term) for term in rebuilt.terms]) if isinstance(rebuilt, Expr) else rebuilt

    def _term(self, monomial: Monomial, coefficient: int) -> Dim:
        term = polynomial([(monomial, coefficient)])
        factor = exact_quotient(term, self._product)
        return term if factor is None else factor * self._value
