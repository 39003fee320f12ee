"""Spelling sizes exactly, and defining the names that stand in them for very long expressions."""

from irtool.analysis.names import SymbolNames
from irtool.shapes.polynomial import Symbol
from irtool.shapes.spelling import definition_of_alias, spell


class DefiningNames:
    """Names symbols as `names` does, and notes each one that stands for a long expression."""

    def __init__(self, names: SymbolNames) -> None:
        self._names = names
        self._aliases: list[Symbol] = []
        self._seen: set[Symbol] = set()

    def __call__(self, symbol: Symbol) -> str:
        if symbol not in self._seen and definition_of_alias(symbol) is not None:
            self._seen.add(symbol)
            self._aliases.append(symbol)
        return self._names(symbol)

    def definitions(self) -> dict[str, str]:
        """The long expressions that have been named so far, each after those that it mentions."""
        texts = {}
        for alias in self._aliases:  # Spelling one may add more.
            texts[alias] = spell(definition_of_alias(alias) or 0, self)
        return {self(alias): texts[alias] for alias in sorted(texts, key=lambda alias: alias.serial)}
