"""The methods that a study can name, and how each becomes an unfitted estimator."""
