"""Scores of many mixtures of one row with others, each tree walked once for all the mixtures."""

import numpy as np

from validator.methods.arrays import Array, kernel
from validator.methods.trees.ensemble import side

AT_ONCE = 64  # mixtures, one to each bit of a word
# The place of a word's one set bit follows from its top six bits after this multiplication.
DE_BRUIJN = 0x03F79D71B4CB0A89
PLACES = np.argsort([(DE_BRUIJN << place) % 2**64 >> 58 for place in range(AT_ONCE)])


def as_words(present: Array) -> Array:
    """From flags [mixture, feature] to [feature, word]."""
    padded = np.pad(present, ((0, -len(present) % AT_ONCE), (0, 0)))
    return np.ascontiguousarray(np.packbits(padded.T, axis=1, bitorder="little")).view("<u8")


@kernel
def mix(
    nodes: Array,
    roots: Array,
    sets: Array,
    deepest: int,
    row: Array,
    others: Array,
    from_row: Array,
    out: Array,
) -> None:
    """Add to out[other, mixture] the leaves that it reaches.

    from_row[feature] has a bit set for each mixture that takes the feature from the row. A walk
    forks only where the two rows part, and takes along the bits of the mixtures that follow it.
    """
    words = from_row.shape[1]
    waiting = np.empty(deepest + 2, np.uint32)
    following = np.empty((deepest + 2, words), np.uint64)
    for b in range(len(others)):
        for root in roots[:-1]:
            waiting[0] = root
            following[0] = ~np.uint64(0)
            top = 0
            while top >= 0:
                node = nodes[waiting[top]]
                if node["leaf"]:
                    for word in range(words):
                        bits = following[top, word]
                        while bits:
                            rest = bits & (bits - np.uint64(1))
                            place = PLACES[((bits ^ rest) * np.uint64(DE_BRUIJN)) >> np.uint64(58)]
                            out[b, AT_ONCE * word + place] += node["value"]
                            bits = rest
                    top -= 1
                    continue
                own = side(node, sets, row[node["column"]])
                other = side(node, sets, others[b, node["column"]])
                waiting[top] = node["first"] + other
                if own == other:
                    continue
                leaving = staying = np.uint64(0)
                for word in range(words):
                    taken = from_row[node["feature"], word]
                    following[top + 1, word] = following[top, word] & taken
                    following[top, word] &= ~taken
                    leaving |= following[top + 1, word]
                    staying |= following[top, word]
                if leaving and staying:
                    top += 1
                elif leaving:
                    following[top] = following[top + 1]
                if leaving:
                    waiting[top] = node["first"] + own
