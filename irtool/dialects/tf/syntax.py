"""TensorFlow's ops have no custom forms. syntax.tsv gives their properties and the names of their results."""

from irtool.syntax.dialect import DialectSyntax

SYNTAX = DialectSyntax("tf", result_names={"tf.Const": lambda op, is_old: [] if is_old else ["cst"]})
