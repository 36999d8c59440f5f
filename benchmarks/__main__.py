"""python -m benchmarks [NAME ...]"""

import os
import platform
import sys
import warnings

# Before numpy is loaded, which is why the other imports wait.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"


def main(names: list[str]) -> None:
    import llvmlite.binding as llvm

    from benchmarks import (
        auto,
        decisions,
        estimates,
        growth,
        large_tables,
        liquid_svm,
        peers,
        pipeline,
        svm,
        validity,
        waiting,
        whmboost,
    )
    from skewbench.algorithms.fallback import FallbackWarning
    from skewbench.tasks.train.warm_up import warm_up

    parts = [
        svm.search,
        svm.single,
        svm.large,
        whmboost.boosting,
        large_tables.against_boosting,
        large_tables.million,
        pipeline.overhead,
        pipeline.workers,
        pipeline.own_table,
        growth.estimators,
        growth.commands,
        validity.tied_scores,
        validity.validity,
        decisions.decisions,
        decisions.decay,
    ]
    on_request = [
        auto.leaderboard,
        peers.peers,
        peers.peers_set_aside,
        large_tables.against_exact,
        estimates.dry_run,
        liquid_svm.liquid,
        waiting.against_release,
    ]
    by_name = {part.__name__: part for part in parts + on_request}
    if not set(names) <= set(by_name):
        sys.exit(f"Choose from {', '.join(by_name)}.")
    warnings.simplefilter("ignore", FallbackWarning)
    warnings.filterwarnings("ignore", "The least populated class")
    warm_up()
    has_avx512 = llvm.get_host_cpu_features().get("avx512f", False)
    print(
        f"{platform.machine()} {llvm.get_host_cpu_name()}, {'with' if has_avx512 else 'no'} AVX-512"
    )
    for part in [by_name[name] for name in names] or parts:
        part()


if __name__ == "__main__":
    main(sys.argv[1:])
