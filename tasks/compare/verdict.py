"""A comparison in plain words: who leads, on what, and whether the lead is real.

It decides nothing: each claim is one of the comparison's `beats`.
"""

import math
from decimal import ROUND_CEILING, Context

from skewbench.algorithms.statistics.claims import ALPHA
from skewbench.tasks.compare.results import ENOUGH_DATASETS, Comparison, Design, metric_title

# With fewer rare rows than this, it is they that limit a test, whatever the splits.
_FEW_RARE = 10


def joined(names: list[str], last: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {last} {names[-1]}"


def some_of(methods: list[str], last: str = "and") -> str:
    """The first few by name, since a sentence of twenty names says nothing."""
    named = methods if len(methods) <= 5 else [*methods[:3], f"{len(methods) - 3} others"]
    return joined(named, last)


def verdict(result: Comparison, about_control: bool, rare_units: int | None) -> str:
    """About the control if one was named, and otherwise about the leader."""
    subject = str(result.control if about_control else result.leader)
    sentences = [_chance(result)]
    if subject in _leaders(result):
        sentences.append(_who_leads(result))
    else:
        sentences.append(_where_it_stands(result, subject))
    if len(result.ranks) == 1:
        sentences.append("There is no other method to compare it with.")
    elif result.design is Design.UNTESTED:
        lone = "One source table" if result.has_cuts else "One score for each method"
        sentences.append(f"{lone} gives no evidence of a difference.")
    elif result.lead_is_real and subject == result.leader:
        sentences.append(f"The lead is real: it beats every other method ({_test(result)}).")
    else:
        sentences += [*_claims(result, subject), *_doubts(result, subject, rare_units)]
    return " ".join(filter(None, sentences))


def _chance(result: Comparison) -> str:
    if result.chance is None or result.chance.is_beaten:
        return ""
    chance = result.chance
    beside = f"{chance.level:g} that guessing scores"
    beside = (
        f"within noise of the {beside}" if chance.score > chance.level else f"at most the {beside}"
    )
    score = f"{metric_title(chance.metric, result.is_binary)} of {chance.score:.3f}"
    return f"The leader may be no better than chance: its {score} is {beside}."


def _leaders(result: Comparison) -> list[str]:
    best = result.ranks[str(result.leader)]
    return [name for name, rank in result.ranks.items() if math.isclose(rank, best)]


def _basis(result: Comparison, method: str) -> str:
    if len(result.datasets) > 1:
        return f"mean rank {result.ranks[method]:.2f} over {len(result.datasets)} data sets"
    return f"{result.means[method]:.3f} on {result.datasets[0]}{_interval(result, method)}"


def _interval(result: Comparison, method: str) -> str:
    ends = result.intervals.get(method)
    return " (95% interval {:.3f} to {:.3f})".format(*ends) if ends else ""


def _who_leads(result: Comparison) -> str:
    leader, title, level = str(result.leader), result.title, _leaders(result)
    if len(result.ranks) == 1:
        score = f"{result.means[leader]:.3f}{_interval(result, leader)}"
        return f"{leader} has a mean {title} of {score}."
    if len(level) == len(result.ranks):
        who = "All methods tie"
    else:
        who = f"{some_of(level)} share the lead" if len(level) > 1 else f"{leader} leads"
    return f"{who} on {title}, with {_basis(result, leader)}."


def _where_it_stands(result: Comparison, control: str) -> str:
    place = 1 + sum(rank < result.ranks[control] for rank in result.ranks.values())
    return (
        f"{control}, the control, is number {place} of {len(result.ranks)} on "
        f"{result.title}, with {_basis(result, control)}; {result.leader} leads."
    )


def _test(result: Comparison) -> str:
    if result.design is Design.SPLITS:
        return f"corrected t-test over {result.n_observations} splits"
    return "Wilcoxon's test" + f" over {result.n_observations} source tables" * result.has_cuts


def _claims(result: Comparison, subject: str) -> list[str]:
    beaten = [worse for better, worse in result.beats if better == subject]
    betters = [better for better, worse in result.beats if worse == subject]
    name = "it" if _leaders(result) == [subject] else subject
    if not beaten and not betters:
        return [
            f"There is no evidence that {name} differs from any other method ({_test(result)})."
        ]
    clauses = [f"beats {some_of(beaten)}"] if beaten else []
    clauses += [f"is beaten by {some_of(betters)}"] if betters else []
    sentences = [f"{'It' if name == 'it' else name} {', and '.join(clauses)} ({_test(result)})."]
    if peers := result.peers(subject):
        sentences.append(f"There is no evidence that it differs from {some_of(peers, 'or')}.")
    return sentences


def _doubts(result: Comparison, subject: str, rare_units: int | None) -> list[str]:
    """How large the undecided gaps may be, and why they are undecided."""
    peers = result.peers(subject)
    pairs = {name: pair for name, pair in result.pairs_of(subject).items() if name in peers}
    if not pairs:
        return []
    widest = max(abs(pair.gap) + pair.margin for pair in pairs.values())
    bound = Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{max(widest, 0.001):.6g}")
    gap = "A gap" if result.design is Design.SPLITS else "A mean gap"
    to = peers[0] if len(peers) == 1 else "any of them"
    sentences = [f"{gap} to {to} of more than {bound:f} is ruled out."]
    if result.design is Design.DATASETS and result.n_observations < ENOUGH_DATASETS:
        needed = "source tables" if result.has_cuts else "data sets"
        return [f"It takes {ENOUGH_DATASETS} {needed} to tell a real lead from luck.", *sentences]
    if rare_units is not None and rare_units < _FEW_RARE:
        sentences.append(
            f"The rarest class has only {rare_units} independent rows or groups, and more splits "
            "cannot make up for that."
        )
    elif alone := [name for name, pair in pairs.items() if pair.capped_p < ALPHA]:
        reason = f"one of {len(result.pairs)} pairs can look that good by luck"
        if result.chance and not result.chance.is_beaten and result.design is Design.SPLITS:
            reason = "so near to chance, such gaps arise by luck"
        sentences.append(
            f"Taken alone, the gap to {some_of(alone, 'or')} would pass, but {reason}."
        )
    return sentences
