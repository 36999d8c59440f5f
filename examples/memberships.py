"""Draws the kernel-mean memberships of a two-class sample, after Figure 2 of Sato et al. (2014).

python examples/memberships.py [memberships.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from skewbench.algorithms import FuzzySVC

rng = np.random.default_rng(0)
# 500 negative rows in three clumps, and 50 positive rows in two.
centres = [(-3, 2), (3, 2.5), (0, -2.5), (-0.3, 1.2), (4, -2)]
X = np.repeat(centres, [170, 170, 160, 25, 25], axis=0)
y = np.repeat([0, 1], [500, 50])
X = X + rng.normal(size=X.shape) * np.where(y, 0.7, 1.1)[:, None]
memberships = FuzzySVC(gamma=0.5, balance=False).fit(X, y).memberships_

figure = Figure(figsize=(9, 4), layout="constrained")
sample, weighted = figure.subplots(1, 2, sharex=True, sharey=True)
for label, (name, colour) in enumerate([("negative", "#0072b2"), ("positive", "#d55e00")]):
    points, share = X[y == label].T, memberships[y == label] / memberships[y == label].max()
    sample.scatter(*points, s=12, color=colour, label=name)
    weighted.scatter(
        *points, s=60 * share**2 + 1, alpha=0.1 + 0.8 * share, color=colour, linewidths=0
    )
sample.set(title="The sample", xlabel="$x_1$", ylabel="$x_2$")
weighted.set(title="Size and depth show membership within the class", xlabel="$x_1$")
sample.legend(frameon=False)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "memberships.png", dpi=110)
