func.func private @unexpected()
func.func private @other_text() // expected-remark {{goodbye}}
func.func private @other_severity() // expected-error {{hello}}
func.func private @not_a_pattern() // expected-remark-re {{h.llo}}
// -----
// expected-error-re {{{{(}}}}
