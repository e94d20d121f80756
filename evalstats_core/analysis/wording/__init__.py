"""Words that several features use for tasks, directions, verdicts and methods."""
