"""How many calls each part of a task may make. Budgets count calls, never seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from qmlspec.spec.claims import Claim
from qmlspec.spec.operations import Operation

PROFILES = {"quick": 1, "deep": 10}


@dataclass(frozen=True)
class Effort:
    """The quick profile's budgets for an operation's own claims on the synthetic workload."""

    sweep: int = 240
    """Random inputs."""
    sweep_calls: int = 1
    work: int = 20_000
    """About the most that rows × columns × components comes to in them."""
    large: int = 3
    """Further inputs, with `large_work` for a limit."""
    large_work: int = 300_000
    climb: int = 24
    """Steps without progress after which the climb from the hardest of those ends."""
    nudges: int = 60
    """Small steps from inputs that nearly miss."""
    corpus: int = 16
    corpus_calls: int = 64
    corpus_work: int = 600
    probe: int = 64
    """Calls on a hard input at each small `failure`."""
    follow_up: int = 300
    """Calls on inputs that missed, to see which deserve a sequential test."""
    suspects: int = 8
    hardest: int = 3
    """Inputs on which a claim must pass its sequential test."""
    confirm: int = 4000
    """Calls in one sequential test. Only a borderline implementation uses them up."""
    tilts: int = 80
    """Tilted calls on a sealed function, before they must show promise to go on."""
    shrink: int = 700
    survey: int = 160
    """Fixed inputs on which a broken claim's footprint is taken, besides the pinned ones."""
    cost_inputs: int = 2
    pinned: bool = True


REAL_DATA = Effort(
    sweep=10,
    work=40_000,
    large=1,
    large_work=2_000_000,
    climb=0,
    nudges=0,
    corpus=8,
    corpus_calls=16,
    corpus_work=6000,
    probe=0,
    follow_up=60,
    hardest=1,
    survey=8,
    tilts=0,
    cost_inputs=1,
    pinned=False,
)
DEEPENED = (
    "sweep",
    "large",
    "climb",
    "nudges",
    "corpus_calls",
    "probe",
    "follow_up",
    "suspects",
    "confirm",
    "tilts",
)


def effort(
    profile: str, operation: Operation[Any], claims: Sequence[Claim], *, synthetic: bool
) -> Effort:
    """Real data and claims on two calls get less: the first task has covered the domain."""
    budget, kinds = Effort() if synthetic else REAL_DATA, {claim.kind for claim in claims}
    if synthetic and not any("n" in part.axes for part in operation.takes.values()):
        budget = replace(
            budget, sweep=320, nudges=140
        )  # its inputs are quick to build and to judge
    if kinds == {"always"}:
        budget = replace(budget, sweep=3 * budget.sweep, corpus_calls=4, probe=0)
    elif "law" in kinds:  # one draw says little about a law, and a pass takes hundreds
        budget = replace(
            budget, sweep=budget.sweep // 4, sweep_calls=4, climb=0, probe=0, hardest=1
        )
        budget = replace(
            budget, corpus_calls=budget.corpus_calls // 2, follow_up=2 * budget.follow_up
        )
        budget = replace(budget, survey=budget.survey // 16)
    if claims[0].pairing and kinds == {"always"}:
        budget = replace(budget, sweep=budget.sweep // 10, large=0, climb=0, corpus_calls=1)
    elif claims[0].pairing:
        budget = replace(budget, sweep=4 + budget.sweep // 40, work=budget.work // 4, large=0)
        budget = replace(budget, climb=0, corpus=2, corpus_calls=4, probe=0, follow_up=40)
        budget = replace(budget, hardest=1, nudges=0, suspects=2, pinned=False)
        budget = replace(budget, survey=budget.survey // 8, tilts=0)
    times = PROFILES[profile]
    more = {name: getattr(budget, name) * times for name in DEEPENED}
    more |= {name: getattr(budget, name) * (1 + times // 5) for name in ("hardest", "cost_inputs")}
    return replace(budget, **more)
