"""The long table: how runs become it, and how it becomes per-item arrays."""
