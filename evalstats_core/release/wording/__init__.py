"""Plans and decisions in words, tables and figures."""
