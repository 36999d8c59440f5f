"""Boosters that resample each round."""
