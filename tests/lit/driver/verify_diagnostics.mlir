// RUN: tf-opt %s -load %S/Inputs/passes.py -say="text=a.b severity=warning" -split-input-file -verify-diagnostics | FileCheck %s

// CHECK: @same_line
func.func private @same_line() // expected-warning {{a.b}}

// expected-warning @+2 {{a.}}

func.func private @later()
func.func private @earlier()
// expected-warning@-1 {{.b}}

// expected-warning @below {{a}}
// expected-warning @+3 {{b}}
func.func private @below()
// This line goes on after the braces, so it expects nothing: expected-error {{a}}.
func.func private @skipped_to()

func.func private @above()
// expected-warning-re @above {{{{^[[:lower:]]}}.{{b$}}}}

// -----

// CHECK-NOT: @twice
// expected-note @+1 {{see existing symbol definition here}}
func.func private @twice()
// expected-error @+1 {{redefinition of symbol named 'twice'}}
func.func private @twice()
