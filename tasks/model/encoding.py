"""How each kind of column becomes numbers. All that is learned comes from the rows fitted on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.tasks.model.target_encoding import TargetEncoding
from skewbench.tasks.values.numbers import plain_numbers
from skewbench.tasks.values.widths import MOST_CATEGORIES, MOST_WORDS

_BLANK = ""
_MOST_WITHOUT_LABELS = 256  # categories or words, when they are chosen by how common they are
_VOCABULARY_ROWS = 20_000
# Keeps a wild value in new rows within single precision, which trees use.
_MOST_DEVIATIONS = 1e6


@dataclass
class Measures:
    """Numbers, with blanks filled by the median, standardised. Blanks that recur are flagged."""

    fill: Floats
    centre: Floats
    spread: Floats
    flags_blanks: bool
    is_two_valued: bool

    @classmethod
    def fit(cls, column: pd.Series, keep_gaps: bool = False) -> Self:
        """Kept gaps are NaN, unless there is nothing else, which scikit-learn cannot bin."""
        values = _measures(column)
        known = values[~np.isnan(values[:, 0])]
        known = known if len(known) else np.zeros((1, values.shape[1]))
        spread = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.inf)
        is_two_valued = values.shape[1] == 1 and np.isin(known, (0, 1)).all()
        fill = np.quantile(known, 0.5, axis=0, method="lower")
        flags_blanks = 0.02 * len(values) < len(values) - len(known) and len(known) > 1
        if keep_gaps and column.notna().any():
            fill, flags_blanks = np.full_like(fill, np.nan), False
        return cls(fill, known.mean(axis=0), spread, flags_blanks, bool(is_two_valued))

    def encode(self, column: pd.Series) -> Floats:
        values = _measures(column)
        blank = np.isnan(values)
        scaled = (np.where(blank, self.fill, values) - self.centre) / self.spread
        scaled = scaled.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return np.hstack([scaled, blank[:, :1]]) if self.flags_blanks else scaled

    @property
    def width(self) -> int:
        return len(self.fill) + self.flags_blanks

    @property
    def blocks(self) -> list[list[int]]:
        return [[0]] * self.is_two_valued + [[len(self.fill)]] * self.flags_blanks


@dataclass
class Categories:
    """A column for each common category, blank among them.

    If there are more, one column gives their frequency, and others what each says of the class.
    """

    common: list[str]
    others: list[str]
    frequencies: Floats  # of `others`, as log counts scaled to 0-1
    target: TargetEncoding | None = None

    @classmethod
    def fit(cls, column: pd.Series, labels: Ints | None) -> Self:
        counts = column.value_counts(dropna=False)
        counts = counts[counts > 0].set_axis(counts[counts > 0].index.astype("str").fillna(_BLANK))
        counts = counts.sort_index().sort_values(ascending=False, kind="stable")
        most = _MOST_WITHOUT_LABELS if labels is None else MOST_CATEGORIES
        rare = counts.iloc[most:]
        frequencies = np.log(rare.to_numpy(float)) / np.log(rare.max() + 1) if len(rare) else []
        fitted = cls(sorted(counts.index[:most]), list(rare.index), np.array(frequencies))
        if labels is not None and len(rare):
            fitted.target = TargetEncoding.fit(fitted.places(column), labels, len(counts))
        return fitted

    def encode(self, column: pd.Series) -> Floats:
        places, n_common = self.places(column), len(self.common)
        parts = [self._which(np.where(places < n_common, places, -1))]
        if self.others:
            frequencies = np.concatenate([np.zeros(n_common), self.frequencies, [0]])
            parts.append(frequencies[places, None])
        if self.target:
            parts.append(self.target.encode(places))
        return np.hstack(parts, dtype=float)

    def _which(self, places: Ints) -> np.ndarray:
        """The columns that say which common category it is; -1 is none of them."""
        return places[:, None] == np.arange(len(self.common))

    def places(self, column: pd.Series) -> Ints:
        """Among `common` and then `others`; -1 for a value that training did not have."""
        codes, distinct = pd.factorize(column)
        cells = pd.Index([*distinct, _BLANK], dtype="str")
        known = pd.Index([*self.common, *self.others], dtype="str")
        places = known.get_indexer(cells)
        if (places[:-1] < 0).any():
            # Another reader may have turned "01" into 1, or "true" into True.
            plain = pd.Series(np.arange(len(known)), _plainly(known))
            plain = plain[~plain.index.duplicated(keep=False)].reindex(_plainly(cells))
            places = np.where(places < 0, plain.fillna(-1).to_numpy(np.int64), places)
        return places[codes]

    @property
    def width(self) -> int:
        return len(self.blocks[0]) + bool(self.others) + (self.target.width if self.target else 0)

    @property
    def blocks(self) -> list[list[int]]:
        return [list(range(len(self.common)))]


class CodedCategories(Categories):
    """With one column for all the common categories: a code from 0, or NaN for any other."""

    def _which(self, places: Ints) -> np.ndarray:
        return np.where(places < 0, np.nan, places)[:, None]

    @property
    def blocks(self) -> list[list[int]]:
        return [[0]]


def _plainly(cells: pd.Index) -> pd.Index:
    is_number = cells.str.fullmatch(r"-?\d{1,15}(\.\d*)?")
    numbers = plain_numbers(cells.to_series().where(is_number))
    return cells.str.lower().where(~is_number, pd.Index(numbers).astype("str"))


@dataclass
class Words:
    """Whether each of the words most tied to the class occurs, and the text's length."""

    vocabulary: list[str]

    @classmethod
    def fit(cls, column: pd.Series, labels: Ints | None) -> Self:
        rows = slice(None, None, max(1, len(column) // _VOCABULARY_ROWS))
        counter = CountVectorizer(binary=True, min_df=3)
        try:
            counts = counter.fit_transform(column.iloc[rows].fillna(_BLANK))
        except ValueError:  # no word recurs
            return cls([])
        if labels is None:
            strengths, most = np.asarray(counts.sum(axis=0)).ravel(), _MOST_WITHOUT_LABELS
        else:
            strengths, most = chi2(counts, labels[rows])[0], MOST_WORDS
        strongest = np.argsort(-strengths, kind="stable")[:most]
        return cls(counter.get_feature_names_out()[strongest].tolist())

    def chosen_again(self, column: pd.Series, labels: Ints) -> Self:
        """With as many words. No word has a space, so those that fill the list never occur."""
        size = len(self.vocabulary)
        words = [*self.fit(column, labels).vocabulary, *(f" {n}" for n in range(size))]
        return replace(self, vocabulary=words[:size])

    def encode(self, column: pd.Series) -> Floats:
        text = column.fillna(_BLANK)
        length = np.log1p(text.str.len().to_numpy(float))[:, None] / 2
        if not self.vocabulary:
            return length
        counter = CountVectorizer(binary=True, vocabulary=self.vocabulary)
        return np.hstack([counter.transform(text).toarray(), length])

    @property
    def width(self) -> int:
        return len(self.vocabulary) + 1

    @property
    def blocks(self) -> list[list[int]]:
        return [[place] for place in range(len(self.vocabulary))]


def _measures(column: pd.Series) -> Floats:
    if column.dtype.kind != "M":
        return column.to_numpy(float)[:, None]
    days = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
    parts = [days, column.dt.month, column.dt.day_of_week, column.dt.hour]
    return np.column_stack([part.to_numpy(float) for part in parts])
