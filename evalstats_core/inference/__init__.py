"""Estimates beyond the report: pooled across tasks, sharpened by a reference, or bootstrapped."""
