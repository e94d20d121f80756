"""What `variance` and `power` return, and how each says it."""
