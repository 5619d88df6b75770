"""How far each item spread, from a log of the posts that agents adopt in each step."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abm.engine import Simulation
from abm.model.feeds.items import NO_RESHARE, OUTGROUP_RESHARE
from abm.results.tables import Columns


class NewPosts(NamedTuple):
    """One claim's new posts in one step. An item's key is its creation step * agents + its origin's row."""

    step: int
    item_keys: NDArray[np.int64]
    """Of the items that were first posted, in ascending order."""
    is_fabricated: NDArray[np.bool_]
    reshare_keys: NDArray[np.int64]
    """For each reshare, as are the next two."""
    depths: NDArray[np.int32]
    is_cross_group: NDArray[np.bool_]


def collect_new_posts(simulation: Simulation, claim: int) -> NewPosts:
    step, agent_count = simulation.step, simulation.context.network.size
    authors = np.flatnonzero(simulation.get_values("post_step", claim=claim) == step)
    authors = authors[simulation.get_values("post", authors, claim) != 0]
    kinds = simulation.get_values("reshare", authors, claim)
    is_reshare = kinds != NO_RESHARE
    origins, resharers = authors[~is_reshare], authors[is_reshare]
    created, origin, depths = (
        simulation.get_values(name, resharers, claim) for name in ("post_created", "post_origin", "post_depth")
    )
    return NewPosts(
        step,
        step * agent_count + origins,
        simulation.get_values("false_post", origins, claim),
        created.astype(np.int64) * agent_count + origin,
        depths.astype(np.int32),
        kinds[is_reshare] == OUTGROUP_RESHARE,
    )


def summarise_cascades(log: list[NewPosts], agent_count: int) -> Columns:
    """A row for each item in `log`, which has every step in order. `origin` is a row of the network."""
    keys = np.concatenate([posts.item_keys for posts in log])
    reshare_counts, cross_group_counts, depths, last_steps = (np.zeros(len(keys), np.int32) for _ in range(4))
    for posts in log:
        order = np.argsort(posts.reshare_keys)  # a binary search for sorted keys stays in the cache
        items = np.searchsorted(keys, posts.reshare_keys[order])
        np.add.at(reshare_counts, items, np.int32(1))
        np.add.at(cross_group_counts, items[posts.is_cross_group[order]], np.int32(1))
        np.maximum.at(depths, items, posts.depths[order])
        last_steps[items] = posts.step
    created = (keys // agent_count).astype(np.int32)
    return {
        "origin": (keys % agent_count).astype(np.int32),
        "created": created,
        "fabricated": np.concatenate([posts.is_fabricated for posts in log]),
        "size": 1 + reshare_counts,
        "depth": depths,
        "lifetime": np.maximum(last_steps - created, 0),
        "cross_group_share": cross_group_counts / np.where(reshare_counts > 0, reshare_counts, np.nan),
    }
