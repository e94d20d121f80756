"""Estimators on numpy arrays. The first axis is a batch, and the last runs over items or clusters."""
