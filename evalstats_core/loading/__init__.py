"""From paths and Python objects to the long table."""
