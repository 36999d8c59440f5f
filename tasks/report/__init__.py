"""The report, and the files that a run writes."""
