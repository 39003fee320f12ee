"""Value numbering: two values with one number are the same for every input. It uses no pass and no shape analysis."""
