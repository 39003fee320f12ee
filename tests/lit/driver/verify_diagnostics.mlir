// RUN: tf-opt %s -load %S/Inputs/passes.py -say="text=a.b severity=warning" -split-input-file -verify-diagnostics | FileCheck %s

// CHECK: @same_line
func.func private @same_line() // expected-warning {{a.b}}

// expected-warning @+2 {{a.}}

func.func private @later()
func.func private @earlier()
// expected-warning@-1 {{.b}}

// expected-warning @below {{a}}
// expected-warning @below {{b}}
func.func private @below()

func.func private @above()
// expected-warning @above {{a}}
// expected-warning-re @above {{{{^[a-z]}}.{{b$}}}}

// -----

// CHECK-NOT: @twice
// expected-note @+1 {{see existing symbol definition here}}
func.func private @twice()
// expected-error @+1 {{redefinition of symbol named 'twice'}}
func.func private @twice()
