// RUN: tf-opt --help | FileCheck --check-prefix=HELP %s
// RUN: tf-opt -h -load %S/Inputs/passes.py | FileCheck --check-prefix=PLUGIN %s
// RUN: tf-opt -version | FileCheck --check-prefix=VERSION %s
// RUN: not tf-opt %s -tf-shape-inferance 2>&1 | FileCheck --check-prefix=TYPO %s
// RUN: not tf-opt %s -no-such-thing 2>&1 | FileCheck --check-prefix=UNKNOWN %s
// RUN: not tf-opt %s -o 2>&1 | FileCheck --check-prefix=NO_VALUE %s
// RUN: not tf-opt %s -mlir-elide-elementsattrs-if-larger=many 2>&1 | FileCheck --check-prefix=NUMBER %s

// HELP: --split-input-file
// HELP: --tf-shape-inference
// HELP-NEXT: input-arg-shapes=<str>
// HELP: --refine-shapes
// PLUGIN: --say Report some text at each function
// PLUGIN-NEXT: text=<str>
// VERSION: irtool {{[0-9.]+}} ({{plain Python|compiled}})
// TYPO: error: unknown flag '-tf-shape-inferance'; did you mean '-tf-shape-inference'?
// UNKNOWN: error: unknown flag '-no-such-thing'; -help lists
// NO_VALUE: error: flag '-o' needs a value
// NUMBER: takes an integer, not 'many'
module {}
