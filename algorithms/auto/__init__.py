"""The default model: SVMs, trees, neighbours and a linear model, pooled on held-out rows."""
