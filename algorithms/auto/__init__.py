"""The default model: tuned SVMs, trees and a linear model, pooled on held-out rows."""
