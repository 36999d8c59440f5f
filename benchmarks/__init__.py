"""Speed against the scikit-learn way, measured side by side. Run with `make bench`."""
