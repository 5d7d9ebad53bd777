"""Betweenness on open grids, against igraph."""

from functools import partial

import igraph
import numpy as np
from scipy import sparse

import qrl
from benchmarks.timing import compile_seconds, heading, row, timed
from qrl.structure.betweenness import betweenness
from qrl.structure.neighbours import adjacency


def grid(side: int) -> sparse.csr_array:
    return adjacency(qrl.environment(kind="rooms", rows=1, columns=1, room_size=side).graph)


def main() -> None:
    print(f"\nCompiling or loading betweenness: {compile_seconds(partial(betweenness, grid(3))):.1f} s")
    heading("Betweenness, seconds", "Graph", "qrl", "igraph", "Ratio", "Scores not finite: qrl, igraph")
    for side, count in ((100, 10_000), (300, 200), (1000, 64)):
        links = grid(side)
        sources = np.sort(np.random.default_rng(0).choice(side**2, count, replace=False))
        peer = igraph.Graph(side**2, np.column_stack(sparse.triu(links).nonzero()).tolist())
        seconds, ours = timed(partial(betweenness, links, sources), repeats=3)
        options = {"sources": sources.tolist()} if count < side**2 else {}
        their_seconds, scores = timed(partial(peer.betweenness, **options), repeats=3)
        theirs = np.array(scores) * side**2 / count
        if np.isfinite(theirs).all():
            np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6)
        broken = f"{(~np.isfinite(ours)).sum():,}, {(~np.isfinite(theirs)).sum():,}"
        name = f"{side**2:,} nodes, {count:,} sources"
        row(name, f"{seconds:.2f}", f"{their_seconds:.2f}", f"{their_seconds / seconds:.1f}×", broken)
