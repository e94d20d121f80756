"""What each metric of a task is: its headline, direction, range and formula."""
