"""A split for each case: Skynet's cut of the shuffle, with the fewest moves that leave no leak."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.pins import from_test_source
from skynet_pipeline.cases.split_sets import IN_TEST, sole_split
from skynet_pipeline.cases.splits import SPLITS, TEST, TRAIN, UNPLACED, VAL, with_train_filled
from skynet_pipeline.history.recognition import Recognition
from skynet_pipeline.leakage.audit import NO_LEAKS, Audit, Leaks
from skynet_pipeline.spec import Fractions, LeakageMode
from skynet_pipeline.splits.constraints import Constraints, Ties, constraints_of, split_by_time
from skynet_pipeline.splits.counts import largest_remainder, target_counts
from skynet_pipeline.splits.filling import fill
from skynet_pipeline.splits.separating import separated
from skynet_pipeline.splits.timeline import Timeline
from skynet_pipeline.text.components import linked


@dataclass(frozen=True)
class Placement:
    split: Ints
    constraints: Constraints
    #: The counts that the fractions or the windows ask for.
    targets: list[int]
    #: Whether nothing fixed, tied or moved any case, so that the counts have to be the targets.
    is_free: bool
    leaks: Leaks = NO_LEAKS
    #: The cases that `leakage: drop` leaves out, each with a test case that it gives away.
    dropped: dict[int, int] = field(default_factory=dict)
    #: `Audit.copies`, unless the audit is off.
    copies: Ints | None = None
    #: How many cases a plain split would test on, but that repeat another and are not in test.
    repeats_kept_out: int = 0

    @property
    def test_size(self) -> int:
        return int((self.split == TEST).sum())


@dataclass(frozen=True)
class Placer:
    """All that decides a split. A changed copy shows what another choice would give."""

    cases: SourceCases
    fractions: Fractions | None
    #: The positions of the cases, as the seed shuffles them.
    shuffle: Ints
    audit: Audit
    leakage: LeakageMode
    #: What the history knows of the cases, if they keep their splits.
    known: Recognition | None
    #: The run was told to retire whatever test cases it takes, and to count no loss for them.
    retire: bool
    timeline: Timeline | None

    def placement(self) -> Placement:
        placed = self._under_leakage_mode()
        return placed if self.leakage == "off" else replace(placed, copies=self.audit.copies)

    def _under_leakage_mode(self) -> Placement:
        count = len(self.cases)
        untied = Ties(np.arange(count), np.zeros(count, np.bool_), self.is_spent())
        if self.leakage == "off":
            return self._placed(untied)
        if self.leakage == "prevent" or (self.leakage == "warn" and self.retire):
            return self._without_leaks(untied)
        if self.leakage == "warn":
            placed = self._placed(untied)
            return replace(placed, leaks=self.audit.leaks(placed.split))
        placed = self._placed(replace(untied, is_barred=self.audit.is_in_artifact))
        dropped, kept = self.audit.giving_away(placed.split), placed.split.copy()
        kept[list(dropped)] = UNPLACED
        is_free = placed.is_free and not dropped
        return replace(placed, leaks=self.audit.leaks(kept), dropped=dropped, is_free=is_free)

    def is_spent(self) -> Flags:
        """The cases that stay out of test because an earlier version has trained on them.

        One that has already been published in test with a warning leaves only on request.
        """
        if self.known is None:
            return np.zeros(len(self.cases), np.bool_)
        claimed = self.known.column("claimed")
        is_news = (self.leakage == "prevent") & (self.known.column("had_crossed") == 0)
        must_leave = (claimed == IN_TEST) & (is_news | self.retire)
        return np.asarray(self.known.was_trained & ((claimed == 0) | must_leave))

    def _without_leaks(self, untied: Ties) -> Placement:
        """Quotations are searched for only in test, so each new test has to be searched again."""
        ties = replace(untied, clusters=self.audit.clusters, is_barred=self.audit.is_in_artifact)
        is_shunned = None
        rows = self.cases.frame["row"].to_numpy()
        while True:
            placed = self._placed(ties, is_shunned)
            leaks = self.audit.leaks(placed.split)
            quotations = leaks.of_kind("quotation")
            if quotations.is_empty():
                return replace(placed, leaks=leaks, repeats_kept_out=self._repeats_kept_out(placed))
            quoted = rows.searchsorted(quotations["test_row"])
            host = rows.searchsorted(quotations["other_row"])
            # A quoted case leaves test. If it may not, the case that quotes it has to join it.
            stays = placed.constraints.allowed[quoted] == IN_TEST
            is_barred = ties.is_barred.copy()
            is_barred[quoted[~stays]] = True
            clusters = linked(ties.clusters, quoted[stays], host[stays])
            ties = replace(ties, clusters=clusters, is_barred=is_barred)
            is_shunned = self.audit.is_quoted

    def _repeats_kept_out(self, placed: Placement) -> int:
        if self.timeline:
            plain_test = np.flatnonzero(self.timeline.due == TEST)
        elif from_test_source(self.cases).any():
            return 0
        else:
            plain_test = self.shuffle[len(self.shuffle) - placed.targets[TEST] :]
        return int((self.audit.is_repeated & (placed.split != TEST))[plain_test].sum())

    def _placed(self, ties: Ties, is_shunned: Flags | None = None) -> Placement:
        """A shunned case may stay in test, but is not moved there to replace another."""
        cases, shuffle = self.cases, self.shuffle
        if self.timeline:
            return self._placed_by_time(ties, self.timeline.due)
        constraints = constraints_of(cases, self.known, ties, self.retire, due=None)
        groups, is_given = constraints.groups, from_test_source(cases) & (cases.mode != "single")
        fixed = self._with_followers(sole_split(constraints.allowed), groups, bool(is_given.any()))
        is_given &= fixed == TEST
        targets = target_counts(len(cases), self.fractions, int(is_given.sum()))
        if cases.mode == "single":
            targets = [1, 0, 0]

        planned, dealt = fixed.copy(), shuffle[~is_given[shuffle]]
        quotas = [*targets[:TEST], targets[TEST] - int(is_given.sum())]
        planned[dealt] = fill(fixed[dealt], groups[dealt], self._classes(dealt), quotas)

        may_enter = (constraints.allowed & IN_TEST != 0) & (fixed != TRAIN) & (fixed != VAL)
        if is_shunned is not None:
            may_enter &= ~is_shunned | (planned == TEST)
        is_test = np.empty(len(cases), np.bool_)
        is_test[shuffle] = separated(
            (planned == TEST)[shuffle],
            constraints.units[shuffle],
            self._classes(shuffle),
            (fixed == TEST)[shuffle],
            may_enter[shuffle],
        )
        split = self._with_test(planned, is_test, groups)
        split = self._with_units_whole(split, fixed, constraints)
        is_untied = (fixed[dealt] == UNPLACED).all() and (groups == np.arange(len(cases))).all()
        is_free = bool(is_untied and (split == planned).all())
        if (fixed != VAL).all():
            split = with_train_filled(split)
        return Placement(split, constraints, targets, is_free)

    def _placed_by_time(self, ties: Ties, due: Ints) -> Placement:
        """No case takes the place of one that is kept out of test, since the others are older."""
        constraints = constraints_of(self.cases, self.known, ties, self.retire, due)
        split = split_by_time(constraints)
        if self.known and not self.known.is_by_time:
            # The test cases of another kind of split have not aged. They are being given up.
            leaves = (self.known.column("claimed") == IN_TEST) & (split != TEST)
            constraints = replace(constraints, is_retired=constraints.is_retired | leaves)
        targets = np.bincount(due, minlength=len(SPLITS)).tolist()
        return Placement(split, constraints, targets, is_free=bool((split == due).all()))

    def _with_test(self, planned: Ints, is_test: Flags, groups: Ints) -> Ints:
        """The cases that leave test take the places in train and val of those that enter it."""
        split = np.where(is_test, TEST, np.where(planned == TEST, UNPLACED, planned))
        if (split == UNPLACED).any():
            rest = self.shuffle[~is_test[self.shuffle]]
            train, val = int((planned == TRAIN).sum()), int((planned == VAL).sum())
            shares = [train / (train + val), val / (train + val), 0] if train + val else [1, 0, 0]
            quotas = largest_remainder(len(rest), shares)
            split[rest] = fill(split[rest], groups[rest], self._classes(rest), quotas)
        return split

    def _with_units_whole(self, split: Ints, fixed: Ints, constraints: Constraints) -> Ints:
        """Val chooses the variant, so a unit that is outside test goes to train or to val whole.

        One that is already fixed in both stays so, and its new cases go to train.
        """
        units = constraints.units
        if (units == constraints.groups).all():
            return split
        spans_both = np.isin(units, units[fixed == TRAIN]) & np.isin(units, units[fixed == VAL])
        units = np.where(spans_both, constraints.groups, units)
        may_enter = np.where(spans_both, fixed == VAL, fixed != TRAIN)
        rest = self.shuffle[split[self.shuffle] != TEST]
        if not len(rest):
            return split
        is_val = separated(
            (split == VAL)[rest],
            units[rest],
            self._classes(rest),
            (fixed == VAL)[rest],
            may_enter[rest],
        )
        split = split.copy()
        split[rest] = np.where(is_val, VAL, TRAIN)
        return split

    def _with_followers(self, fixed: Ints, groups: Ints, has_given_test: bool) -> Ints:
        """A new case follows the earlier case that it repeats, unless it is bound elsewhere.

        Where the cases of a group would follow different ones, train and val go before test.
        """
        if self.known is None:
            return fixed
        suggested = self.known.suggested
        follows = (suggested != UNPLACED) & ~(has_given_test & (suggested == TEST))
        of_group = np.full(len(groups), len(SPLITS))
        np.minimum.at(of_group, groups[follows], suggested[follows])
        of_group[of_group == len(SPLITS)] = UNPLACED
        return np.where(fixed == UNPLACED, of_group[groups], fixed)

    def _classes(self, positions: Ints) -> Ints:
        """Numbered as they first appear in the shuffle, so that the seed breaks their ties."""
        if "stratify_by" not in self.cases.frame:
            return np.zeros(len(positions), np.int64)
        first = pl.col("at").min().over("stratify_by")
        labels = self.cases.frame.select("stratify_by")[positions].with_row_index("at")
        return labels.select(first.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()
