"""From a verdict to a decision: what the chosen model will do, and whether it still does."""
