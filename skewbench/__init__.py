"""Which classifier is best on imbalanced tables, and is the difference real?"""
