"""Moving the fewest cases across the line round a split, so that no unit lies on both sides of it.

It is done for test, and then for val among the other cases. The words here are those for test.
"""

import numpy as np

from skynet_pipeline.arrays import Flags, Ints


def separated(
    planned: Flags, units: Ints, classes: Ints, must_enter: Flags, may_enter: Flags
) -> Flags:
    """Which cases are in test, with as many of each class as were `planned` if the units allow.

    The arrays give the cases in shuffled order. A unit goes to test if all of its cases may and
    one must. Each case that leaves test is replaced by one that enters, so the moves are fewest
    when the divided units are shared out to send as many cases in as out.
    """
    _, firsts, unit_of = np.unique(units, return_index=True, return_inverse=True)
    sizes, class_of = np.bincount(unit_of), classes[firsts]
    inside = np.bincount(unit_of[planned], minlength=len(sizes))
    is_open = np.bincount(unit_of[~may_enter], minlength=len(sizes)) == 0
    is_forced = np.bincount(unit_of[must_enter], minlength=len(sizes)) > 0
    in_test = is_open & (is_forced | (inside == sizes))
    if (in_test[unit_of] == planned).all():
        return planned

    def by_class(counts: Ints) -> list[int]:
        return list(np.bincount(class_of, counts).astype(np.int64).tolist())

    entering, leaving = by_class((sizes - inside) * in_test), by_class(inside * ~in_test)
    # The seed breaks ties, through the order of the shuffle.
    movable = np.flatnonzero(is_open & ~is_forced)
    movable = movable[np.argsort(-firsts[movable])]
    divided = movable[(inside[movable] > 0) & ~in_test[movable]]
    for unit in divided[np.argsort(-inside[divided] / sizes[divided], kind="stable")]:
        at = class_of[unit]
        then = entering[at] + sizes[unit] - inside[unit], leaving[at] - inside[unit]
        if max(then) < max(entering[at], leaving[at]):
            in_test[unit], (entering[at], leaving[at]) = True, then

    def move_whole_units(lacking: list[int], kind_of: Ints) -> None:
        for unit in movable[np.array(lacking)[kind_of[movable]] != 0]:
            gain = -sizes[unit] if in_test[unit] else sizes[unit]
            lack = lacking[kind_of[unit]]
            if lack and 0 < gain / lack <= 1:
                lacking[kind_of[unit]] -= gain
                in_test[unit] = not in_test[unit]

    def shortfall() -> int:
        return int(planned.sum() - sizes[in_test].sum())

    # A unit may hold several classes, so what each class lacks is counted by cases.
    lacking = np.bincount(classes, planned.astype(np.int64) - in_test[unit_of])
    move_whole_units(lacking.astype(np.int64).tolist(), class_of)
    move_whole_units([shortfall()], np.zeros_like(class_of))
    outside = movable[~in_test[movable]]
    if shortfall() > 0 and len(outside):
        smallest = outside[sizes[outside].argmin()]
        if sizes[smallest] < 2 * shortfall() or not in_test.any():
            in_test[smallest] = True
            move_whole_units([shortfall()], np.zeros_like(class_of))
    return np.asarray(in_test[unit_of])
