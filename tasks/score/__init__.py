"""Scores, derived from stored predictions, so that a new metric refits nothing."""
