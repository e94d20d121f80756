"""The results about model judges, in words, tables and figures."""
