"""Trials: one method on one split of one data set."""
