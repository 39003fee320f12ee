"""The grammar, the reader and the printer."""
