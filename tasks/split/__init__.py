"""Which rows train and which test, outside and inside each trial."""
