"""A saved model as a folder that predicts where skewbench is not installed."""
