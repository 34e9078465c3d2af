"""Category codes: tables of the codes that go right, and a library's numbers for ours."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from workflow_lib.trees.form import Table, Tree, TreeSum

Codes = Mapping[int, np.ndarray]
"""For each column of categories, the library's own numbers in ascending order."""


def category_table(listed: Mapping[int, np.ndarray], n_splits: int, n_codes: int) -> np.ndarray:
    """A table like `Tree.categories_right` that is true at the codes `listed` for each split."""
    table = np.zeros((n_splits, n_codes + 1) if listed else (0, 0), dtype=bool)
    for split, codes in listed.items():
        table[split, codes] = True
    return table


def other_categories_sent(tree: Tree, right: bool) -> Tree:
    """The same function, with the children swapped where other codes take the other side."""
    if not tree.categories_right.size:
        return tree
    swap = np.isnan(tree.threshold) & (tree.categories_right[:, -1] != right)
    return replace(
        tree,
        missing_right=tree.missing_right ^ swap,
        children=np.where(swap[:, None], tree.children[:, ::-1], tree.children),
        categories_right=tree.categories_right ^ swap[:, None],
    )


def codes_sent(tree: Tree, split: int | np.integer, codes: Codes, right: bool) -> np.ndarray:
    """The library's numbers for the categories that take this side of a split."""
    own = codes[int(tree.column[split])]
    return own[tree.categories_right[split, : len(own)] == right]


def count_codes(codes: Codes, n_columns: int) -> np.ndarray:
    """`TreeSum.n_categories`."""
    counts = np.zeros(n_columns, dtype=int)
    counts[list(codes)] = [len(own) for own in codes.values()]
    return counts


def renumbered(codes: Codes) -> Codes:
    """`TreeSum.own_codes`: the columns whose numbers are not 0, 1 and so on."""
    return {column: own for column, own in codes.items() if own[-1] >= len(own)}


def own_codes_of(form: TreeSum) -> Codes:
    coded = np.flatnonzero(form.n_categories).tolist()
    return {at: form.own_codes.get(at, np.arange(form.n_categories[at])) for at in coded}


def with_dense_codes(rows: Table, codes: Codes, unlisted: Mapping[int, float]) -> Table:
    """A copy of the rows with positions in place of the library's numbers.

    Any other number becomes that column's entry in `unlisted`. Absent cells stay absent.
    """
    rows = rows.copy() if codes else rows
    for column, own in codes.items():
        cells, where = (
            (rows.data, rows.indices == column) if sparse.issparse(rows) else (rows.T, column)
        )
        given = cells[where]
        position = np.searchsorted(own, np.trunc(given)).clip(max=len(own) - 1)
        dense = np.where(own[position] == np.trunc(given), position, unlisted[column])
        cells[where] = np.where(np.isnan(given), np.nan, dense)
    return rows


def with_own_codes(rows: np.ndarray, form: TreeSum) -> np.ndarray:
    """Dense rows of the form, as its library takes them."""
    rows = rows.copy() if form.own_codes else rows
    for column, own in form.own_codes.items():
        known = ~np.isnan(rows[:, column])
        rows[known, column] = own[rows[known, column].astype(int)]
    return rows


def bits_of(words: np.ndarray) -> np.ndarray:
    """The positions of the set bits in uint32 words, of which most may be zero."""
    filled = np.flatnonzero(words)
    word, bit = np.nonzero(words[filled, None] >> np.arange(32, dtype=np.uint32) & 1)
    return 32 * filled[word] + bit


def words_of(bits: np.ndarray, n_words: int | None = None) -> np.ndarray:
    """uint32 words with these bits set: by default as few as hold them, and at least one."""
    words = np.zeros(n_words or bits.max(initial=0) // 32 + 1, dtype=np.uint32)
    np.bitwise_or.at(words, bits // 32, (1 << bits % 32).astype(np.uint32))
    return words
