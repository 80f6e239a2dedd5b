"""The ways in which two situations may be alike.

A view blurs a situation: it leaves features out, or merges integers that are close. Situations that
look the same in a view form a group. Which views predict well is for the data to say.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations

from mdp_expert_selector.selection.situation import Situation

View = tuple[int, ...]
"""For each feature: 0 to leave it out, 1 to keep it, or how many integers to merge."""
Group = tuple[View, Situation]

OVERALL: View = ()
MERGED = (2, 4, 8)  # integers; the single features and the overall view are coarser still
MOST_FEATURES_FOR_PAIRS = 5  # beyond this, the pairs would take too long between two commands


def groups_of(situation: Situation) -> list[Group]:
    """The groups that a situation is in. An unknown feature is left out of them all.

    >>> [labels for _, labels in groups_of((12, 7))]
    [(), (12,), (7,), (6, 3), (3, 1), (1, 0)]
    """
    return [
        (view, tuple([x // n if n > 1 else x for x, n in zip(situation, view) if n]))  # type: ignore[operator]  # noqa: B905
        for view in _views(tuple(map(type, situation)))
    ]


@lru_cache(maxsize=256)
def _views(kinds: tuple[type, ...]) -> list[View]:
    known = [i for i, kind in enumerate(kinds) if kind is not type(None)]
    sizes = {1, len(kinds) - 1, len(known)}
    if len(kinds) <= MOST_FEATURES_FOR_PAIRS:
        sizes.add(2)
    views = [OVERALL]
    for size in sorted(sizes - {0, len(kinds)}) if kinds else ():
        for kept in combinations(known, size):
            views.append(tuple(int(i in kept) for i in range(len(kinds))))
    if int in kinds:
        for merged in MERGED:
            cells = [merged if kind is int else 0 for kind in kinds]
            views.append(tuple(cells))
            views.append(tuple(n or int(i in known) for i, n in enumerate(cells)))
    return list(dict.fromkeys(views))
