"""Leaderboards: ranks from scores, and ratings from battles."""
