"""What every harness does when a run ends: choose the logs, report on them, print the report and save it."""
