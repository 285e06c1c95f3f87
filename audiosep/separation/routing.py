"""The one mapping from components to sources."""

from dataclasses import dataclass

import numpy as np

STAYS = -1


@dataclass(frozen=True, eq=False)
class Routing:
    """Each of a layer's groups goes to a source. A component that the user moved leaves its groups for another."""

    of_groups: np.ndarray  # (groups,) sources
    of_components: np.ndarray  # (components,) sources, or STAYS

    @classmethod
    def unmoved(cls, sources: np.ndarray | list[int], components: int) -> Routing:
        return cls(np.asarray(sources), np.full(components, STAYS))

    @property
    def table(self) -> np.ndarray:
        """The source of what each component has in each group, (groups, components)."""
        return np.where(self.of_components == STAYS, self.of_groups[:, None], self.of_components)

    def renumbered(self, new_sources: np.ndarray) -> Routing:
        """What went to source s goes to new_sources[s]."""
        moved = np.where(self.of_components == STAYS, STAYS, new_sources[self.of_components])
        return Routing(new_sources[self.of_groups], moved)

    def moved(self, moves: np.ndarray) -> Routing:
        """`moves` gives each component a source, or STAYS to leave it where it is now."""
        return Routing(self.of_groups, np.where(moves == STAYS, self.of_components, moves))
