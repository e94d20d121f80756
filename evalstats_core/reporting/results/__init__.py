"""What `report` and `convert` return."""
