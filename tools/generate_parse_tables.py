"""Write the LALR tables of the grammar and of the built-in dialects' fragments, so that no ordinary run builds them.

Usage: python tools/generate_parse_tables.py [DIALECT...]
"""

import sys
from pathlib import Path

from irtool.opdefs.families import built_in_dialects
from irtool.syntax.dialect import find_syntax
from irtool.syntax.grammar import TableSource


def sources(dialects: list[str]) -> list[TableSource]:
    """Those of these dialects, or else all."""
    syntaxes = map(find_syntax, dialects or sorted(built_in_dialects()))
    fragments = [TableSource(syntax) for syntax in syntaxes if syntax and syntax.grammar]
    return fragments if dialects else [TableSource(), *fragments]


if __name__ == "__main__":
    for source in sources(sys.argv[1:]):
        Path(str(source.path)).write_text(source.build(), encoding="utf-8")
