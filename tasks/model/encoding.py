"""Typed columns to a matrix of numbers. All that is learned comes from the rows given to `fit`."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.tasks.records.dataset import Kind
from skewbench.tasks.values.numbers import plain_numbers
from skewbench.tasks.values.widths import MOST_CATEGORIES, MOST_WORDS

_BLANK = ""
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
    def fit(cls, values: Floats) -> Self:
        known = values[~np.isnan(values[:, 0])]
        known = known if len(known) else np.zeros((1, values.shape[1]))
        spread = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.inf)
        is_two_valued = values.shape[1] == 1 and np.isin(known, (0, 1)).all()
        fill = np.quantile(known, 0.5, axis=0, method="lower")
        flags_blanks = 0.02 * len(values) < len(values) - len(known) and len(known) > 1
        return cls(fill, known.mean(axis=0), spread, flags_blanks, bool(is_two_valued))

    def encode(self, values: Floats) -> Floats:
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
    """One column for each common category, blank among them; if there are more, their frequency."""

    common: list[str]
    others: list[str]
    frequencies: Floats  # of `others`, as log counts scaled to 0-1

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        counts = column.value_counts(dropna=False)
        counts = counts[counts > 0].set_axis(counts[counts > 0].index.astype("str").fillna(_BLANK))
        counts = counts.sort_index().sort_values(ascending=False, kind="stable")
        rare = counts.iloc[MOST_CATEGORIES:]
        frequencies = np.log(rare.to_numpy(float)) / np.log(rare.max() + 1) if len(rare) else []
        return cls(sorted(counts.index[:MOST_CATEGORIES]), list(rare.index), np.array(frequencies))

    def encode(self, column: pd.Series) -> Floats:
        codes, cells = pd.factorize(column)
        places = self._places(pd.Index([*cells, _BLANK], dtype="str"))[codes]
        encoded = np.zeros((len(column), self.width))
        is_common = (places >= 0) & (places < len(self.common))
        encoded[is_common, places[is_common]] = 1
        if self.others:
            is_rare = places >= len(self.common)
            encoded[is_rare, -1] = self.frequencies[places[is_rare] - len(self.common)]
        return encoded

    def _places(self, cells: pd.Index) -> Ints:
        known = pd.Index([*self.common, *self.others], dtype="str")
        places = known.get_indexer(cells)
        if (places[:-1] < 0).any():
            # Another reader may have turned "01" into 1, or "true" into True.
            plain = pd.Series(np.arange(len(known)), _plainly(known))
            plain = plain[~plain.index.duplicated(keep=False)].reindex(_plainly(cells))
            places = np.where(places < 0, plain.fillna(-1).to_numpy(np.int64), places)
        return places

    @property
    def width(self) -> int:
        return len(self.common) + bool(self.others)

    @property
    def blocks(self) -> list[list[int]]:
        return [list(range(len(self.common)))]


def _plainly(cells: pd.Index) -> pd.Index:
    is_number = cells.str.fullmatch(r"-?\d{1,15}(\.\d*)?")
    numbers = plain_numbers(cells.to_series().where(is_number))
    return cells.str.lower().where(~is_number, pd.Index(numbers).astype("str"))


@dataclass
class Words:
    """Whether each of the words most tied to the class occurs, and the text's length."""

    vocabulary: list[str]

    @classmethod
    def fit(cls, column: pd.Series, labels: Ints) -> Self:
        rows = slice(None, None, max(1, len(column) // _VOCABULARY_ROWS))
        counter = CountVectorizer(binary=True, min_df=3)
        try:
            counts = counter.fit_transform(column.iloc[rows].fillna(_BLANK))
        except ValueError:  # no word recurs
            return cls([])
        strongest = np.argsort(-chi2(counts, labels[rows])[0], kind="stable")[:MOST_WORDS]
        return cls(counter.get_feature_names_out()[strongest].tolist())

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


@dataclass
class Encoder:
    kinds: dict[str, str]
    parts: list[Measures | Categories | Words] = field(default_factory=list)

    @classmethod
    def fit(cls, frame: pd.DataFrame, kinds: dict[str, Kind], labels: Ints) -> Self:
        encoder = cls({name: kind.value for name, kind in kinds.items()})
        for name, kind in kinds.items():
            if kind is Kind.CATEGORICAL:
                encoder.parts.append(Categories.fit(frame[name]))
            elif kind is Kind.TEXT:
                encoder.parts.append(Words.fit(frame[name], labels))
            else:
                encoder.parts.append(Measures.fit(_measures(frame[name])))
        return encoder

    def encode(self, frame: pd.DataFrame) -> Floats:
        X, start = np.empty((len(frame), sum(part.width for part in self.parts))), 0
        for name, part in zip(self.kinds, self.parts, strict=True):
            cells = _measures(frame[name]) if isinstance(part, Measures) else frame[name]
            X[:, start : start + part.width] = part.encode(cells)
            start += part.width
        return X

    @property
    def category_blocks(self) -> list[list[int]]:
        """The columns of the matrix that encode a category, a list for each."""
        starts = np.cumsum([0] + [part.width for part in self.parts]).tolist()
        placed = zip(starts, self.parts, strict=False)
        return [[start + at for at in block] for start, part in placed for block in part.blocks]


def _measures(column: pd.Series) -> Floats:
    if column.dtype.kind != "M":
        return column.to_numpy(float)[:, None]
    days = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
    parts = [days, column.dt.month, column.dt.day_of_week, column.dt.hour]
    return np.column_stack([part.to_numpy(float) for part in parts])
