"""Leaderboards in words, tables and figures."""
