"""The report: scores, comparisons and their conclusion, and how the input was read."""
