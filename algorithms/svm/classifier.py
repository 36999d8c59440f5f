"""The fuzzy SVM at given settings."""

from typing import Any, Self

from numpy.typing import ArrayLike

from skewbench.algorithms import validation
from skewbench.algorithms.svm.base import BaseFuzzySVC
from skewbench.algorithms.svm.training_kernel import (
    DEFAULT_MEMORY_MB,
    resolve_gamma,
)
from skewbench.algorithms.threads import plain_interrupts


class FuzzySVC(BaseFuzzySVC):
    """An SVM that minimises |w|^2 / 2 + C sum_i s_i slack_i, where s_i is row i's membership.

    Parameters
    ----------
    C : float
    gamma : float or "scale"
        The kernel is exp(-gamma * distance).
    membership : str or None
        "kernel-mean", "{cen,sph,hyp}-{lin,exp}", or None for equal memberships.
    balance : bool
        Scale memberships by the smallest class's size over the row's class's size.
        With `membership=None` that is DEC, and without it the plain SVM.
    decay : float
        The rate of the "-exp" memberships.
    kernel : "rbf", "laplacian" or "precomputed"
    probability : bool
        Calibrate `predict_proba` on the held-out rows of the folds `cv`.
    cv : int, splitter or iterable of splits
    tol : float
        The largest violation of the optimality conditions that is left.
    memory_mb : float
        Past this budget, kernel rows are recomputed instead of kept.
    solver : "auto", "exact" or "sampled"
        "sampled" cuts the largest classes until 16,000 rows are left, and weighs those so that
        each class counts as before. "auto" does so past 10,000 rows, unless the kernel is given.
    n_jobs : int or None
        Threads for predicting.

    Attributes
    ----------
    memberships_ : s_i for each training row, before its sample weight; 0 if it was left out.
    solver_ : "exact" or "sampled".
    membership_seconds_ : the processor time spent on memberships.
    support_, support_vectors_ : the support vectors' row numbers, and the rows.

    Examples
    --------
    >>> model = FuzzySVC(C=10, gamma=1).fit([[0], [0.1], [0.2], [3]], list("aaab"))
    >>> model.predict([[2.9]]).tolist()
    ['b']
    """

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        *,
        membership: str | None = "kernel-mean",
        balance: bool = True,
        decay: float = 0.5,
        kernel: str = "rbf",
        probability: bool = False,
        cv: Any = 5,
        tol: float = 1e-3,
        memory_mb: float = DEFAULT_MEMORY_MB,
        solver: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.membership = membership
        self.balance = balance
        self.decay = decay
        self.kernel = kernel
        self.probability = probability
        self.cv = cv
        self.tol = tol
        self.memory_mb = memory_mb
        self.solver = solver
        self.n_jobs = n_jobs

    @plain_interrupts()
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        validation.check_positive(self.C, "C")
        validation.check_gamma(self.gamma)
        validation.check_share(self.decay, "decay")
        whole = self._start_fit(X, y, sample_weight)
        gamma = 1.0 if self.kernel == "precomputed" else resolve_gamma(self.gamma, whole.data.X)
        self._finish_fit(self._final_sample(whole), self.C, gamma, self.decay)
        return self
