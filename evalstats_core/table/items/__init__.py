"""Which items of different runs are the same, and how items cluster."""
