"""What `rank` and `ratings` return, and how each says it."""
