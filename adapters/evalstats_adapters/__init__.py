"""Readers that turn harness logs and tables into runs. No statistics, and no harness is imported."""
