"""A fitted model that takes raw rows, and how it is saved."""
