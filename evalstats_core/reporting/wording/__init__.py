"""A report in words, tables and figures."""
