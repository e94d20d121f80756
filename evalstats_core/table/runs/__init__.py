"""Which runs count, and under which names."""
