"""Two versions of a short module, compared."""

from short_modules import function, module

import irtool

X = {"x": "?x?xf32"}
XY = {"x": "?x4xf32", "y": "?x4xf32"}
V = {"v": "!r", "x": "3xf32"}


def helper(name, *lines, arguments=None):
    return function(arguments or {"x": "!f32"}, *lines, name=name, private=True)


def compared(arguments, old, new, **options):
    return irtool.diff(module(arguments, *old.split("; ")), module(arguments, *new.split("; ")), **options)


def changes(comparison):
    return [(each.kind, each.node, each.detail) for each in comparison.functions[0].changes]
