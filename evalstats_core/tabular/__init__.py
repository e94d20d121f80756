"""Plain tables and arrays as people have them: which column is which, and what each cell means."""
