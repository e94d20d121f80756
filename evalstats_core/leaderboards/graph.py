"""Which models the games can rate, and what is known of the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalstats_core.errors import InputError, listing
from evalstats_core.notes import Note
from evalstats_core.stats.arrays import Bools, Floats, Ints
from evalstats_core.stats.bradley_terry import reaches, took_points
from evalstats_core.stats.games import Games, Tally


@dataclass(frozen=True)
class Graph:
    """`rated` is the largest set of models that all took points from each other, directly or along a chain."""

    names: np.ndarray
    points_from: Bools
    leads_to: Bools
    connected: Bools
    rated: Ints

    @classmethod
    def of(cls, tally: Tally, models: Sequence[str]) -> Self:
        names, points_from = np.array(models, dtype=object), took_points(tally)
        leads_to, connected = reaches(points_from), reaches(points_from | points_from.T)
        main = connected.sum(1) > len(models) / 2
        if not main.any():
            groups = [f"({listing(names[own], 3)})" for own in np.unique(connected, axis=0)[::-1]]
            raise InputError(
                f"The games are disconnected: no counted game links these groups: {listing(groups)}. "
                "Add games between the groups, or rate each group by itself with --model."
            )
        circle, n_games = leads_to & leads_to.T, (tally.games + tally.games.T).sum(1)
        largest = circle[np.lexsort((circle @ n_games, circle.sum(1), main))[-1]]
        return cls(names, points_from, leads_to, connected, np.flatnonzero(largest & (largest.sum() > 1)))

    @property
    def unrated(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.names)), self.rated)

    @property
    def above(self) -> Bools:
        """The unrated models that beat the rated ones, and were never beaten back."""
        return np.asarray(self.leads_to[:, self.rated].any(1) & ~self.leads_to[self.rated].any(0))

    def sweeps(self, games: Games) -> Floats:
        """The sign test's p at [winner, loser], for pairs that have an unrated model and only one-way games."""
        n_won = np.zeros(self.leads_to.shape)
        for model in self.unrated:
            n_won[model], n_won[:, model] = games.clusters_won(model), games.clusters_won(model, lost=True)
        return np.where(self.points_from & ~self.leads_to.T, np.exp2(1 - np.minimum(n_won, 1000)), np.nan)

    def notes(self) -> Iterator[Note]:
        unrated = np.isin(np.arange(len(self.names)), self.unrated)
        causes = {
            "never met the other models, even through a chain of games (the games are disconnected)": (
                self.connected.sum(1) <= len(self.names) / 2
            ),
            "never lost or tied, so any rating would be too low": ~self.points_from.any(0),
            "never won or tied, so any rating would be too high": ~self.points_from.any(1),
            "met the other models only in games that all went one way": unrated,
        }
        for cause, applies in causes.items():
            if (own := applies & unrated).any():
                yield Note(
                    "not-rated", f"No rating for {listing(self.names[own], 10)}: {cause}. More games may give one."
                )
                unrated = unrated & ~own
