"""Fuzzy SVMs, and the solver under them."""
