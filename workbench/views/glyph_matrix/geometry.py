"""Where everything in the matrix goes. A cell is 1 wide; row i, column j is centred on (j, -i)."""

from typing import NamedTuple

import numpy as np

from workbench.ensembles import Agreement

TOP = 20
DISC = 0.27  # the radius of a glyph's disc; its bars stand on it
REACH = 0.48  # where the longest bar ends
SHORTEST_BAR = 0.03
ARC = np.radians(164)  # of each half, which leaves a gap between the two


class Strokes(NamedTuple):
    """Each is (2, points): x and y of separate segments, with NaN between them."""

    rising: np.ndarray
    falling: np.ndarray
    level: np.ndarray
    chords: np.ndarray


def pairs(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The column and row of each glyph: the components of its left and right halves."""
    rows, columns = np.tril_indices(count, -1)
    return columns, rows


def change_size(change: np.ndarray, rows: int) -> np.ndarray:
    """From 0 to 1, on a log scale, so that ten places still show among a million."""
    return np.log1p(np.abs(change)) / np.log(max(rows, 2))


def strokes(top_ranks: np.ndarray, rows: int, left: np.ndarray, right: np.ndarray) -> Strokes:
    """The bars and chords of the glyphs for the pairs (left, right).

    `top_ranks[a, r, b]` is the rank, from 0 and among `rows` rows, that b gives to a's r-th row.
    Each half runs down from its top row. A bar is rising if the other half ranks that row higher.
    """
    top = top_ranks.shape[1]
    angles = ((np.arange(top) + 0.5) / TOP - 0.5) * ARC
    outward = np.array([side * np.cos(angles) - 1j * np.sin(angles) for side in (-1, 1)])
    centres = left - 1j * right
    elsewhere = np.stack([top_ranks[left, :, right], top_ranks[right, :, left]], axis=1)
    change = np.arange(top) - elsewhere
    lengths = SHORTEST_BAR + (REACH - DISC - SHORTEST_BAR) * change_size(change, rows)
    feet = centres[:, None, None] + DISC * outward
    tips = feet + lengths * outward
    glyph, rank = np.nonzero(elsewhere[:, 0] < top)
    return Strokes(
        segments(feet[change > 0], tips[change > 0]),
        segments(feet[change < 0], tips[change < 0]),
        segments(feet[change == 0], tips[change == 0]),
        segments(feet[glyph, 0, rank], feet[glyph, 1, elsewhere[glyph, 0, rank]]),
    )


def segments(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Complex end points as one broken line, which a browser draws in a single stroke."""
    points = np.column_stack([starts, ends, np.full(len(starts), complex(np.nan, np.nan))]).ravel()
    return np.array([points.real, points.imag], np.float32)


def recommended(tau: np.ndarray, healthy: np.ndarray) -> list[tuple[int, int]]:
    """The healthy pair that agrees least, then the one that agrees most, if that is another."""
    left, right = pairs(len(tau))
    sound = healthy[left] & healthy[right]
    left, right = left[sound], right[sound]
    values = tau[left, right]
    picks = dict.fromkeys([values.argmin(), values.argmax()]) if len(values) else {}
    return [(int(left[at]), int(right[at])) for at in picks]


def similarities(scores: np.ndarray) -> np.ndarray:
    """1 / (1 + distance) between the columns of `scores`, with distances scaled by their median."""
    vectors = np.arcsinh(scores, dtype=float)  # or one far-out row would decide every distance
    products = np.einsum("ri,rj->ij", vectors, vectors)
    squares = products.diagonal()
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * products, 0))
    apart = distances[pairs(len(distances))]
    median = np.median(apart) if len(apart) else 0.0
    return 1 / (1 + distances / (median or 1.0))


def barycentric(similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The three least similar components, and every component's shares of those three."""
    corners = np.argsort(similarity.sum(axis=1), kind="stable")[:3]
    shares = similarity[:, corners] / similarity[:, corners].sum(axis=1, keepdims=True)
    shares[corners] = np.eye(len(corners))
    return corners, shares


class Overview(NamedTuple):
    """The global view, above the diagonal. Points are complex: x + yi."""

    places: np.ndarray
    radii: np.ndarray
    triangle: np.ndarray


def overview(similarity: np.ndarray, agreement: Agreement) -> Overview:
    count = len(similarity)
    corners, shares = barycentric(similarity)
    largest = min(0.04, 0.14 / np.sqrt(count)) * count
    radii = largest * (0.25 + 0.75 * (agreement.average_tau + 1) / 2)
    # The right angle is top right. The legs are in proportion to tau, taken from -1..1 to 0..1.
    legs = np.maximum((agreement.tau[corners[0], corners[1:]] + 1) / 2, 0.25)
    room = max(count - 2.2 - 2.4 * largest, 0.3 * count)
    directions = np.array([-1, -1j])[: len(legs)]
    right_angle = complex(count - 0.5 - largest, 0.5 - largest)
    triangle = right_angle + np.append(0, directions * room * legs / legs.max(initial=0.25))
    inner = ~np.isin(np.arange(count), corners)
    if inner.any():
        # Similarities differ little, so all would crowd the centre. Magnify until one nears a side.
        offsets = shares[inner] - 1 / 3
        shares[inner] = 1 / 3 + offsets * np.clip(0.27 / max(-offsets.min(), 1e-9), 1, 6)
    return Overview(_apart(shares @ triangle, radii, inner), radii, triangle)


def _apart(places: np.ndarray, radii: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Nudge the free circles until none hides another."""
    places = places + free * 1e-3 * np.exp(2.4j * np.arange(len(places)))  # parts equal ones
    wanted = radii[:, None] + radii
    for _ in range(30):
        between = places[:, None] - places
        distances = np.abs(between) + 1e-12
        overlaps = np.maximum(wanted - distances, 0)
        pushes = (between / distances * overlaps).sum(axis=1)
        places += free * pushes / np.count_nonzero(overlaps, axis=1)
    return places
