"""What a table's rows of data look like, for telling them from a header or a title."""

import collections

from extraction.tables.cells import is_missing, is_number

Row = list[str]


def filled(row: Row) -> int:
    return sum(map(bool, row))


def extent(row: Row) -> int:
    """A row's length without the empty cells at its end."""
    return max((place for place, cell in enumerate(row, 1) if cell), default=0)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    return 2 * sum(map(is_number, cells)) > sum(not is_missing(cell) for cell in cells)


def _may_be_row_names(cells: list[str]) -> bool:
    """A few whole numbers differ by chance, so they must also be in order."""
    numbers = [cell for cell in cells if is_number(cell)]
    if len(set(cells)) < len(cells) or not all(map(str.isdecimal, numbers)):
        return False
    return len(numbers) > 100 or numbers == sorted(numbers, key=int)


class Body:
    """A cell is atypical if it is a word among numbers, or a category that no other row has."""

    def __init__(self, rows: list[Row]) -> None:
        lengths: collections.Counter[int] = collections.Counter()
        for row in rows:
            lengths[len(row)] += 3 if any(map(is_number, row)) else 1
        self.length = max(lengths, key=lambda length: (lengths[length], length))
        self.rows = [row for row in rows if len(row) == self.length]
        later = self.rows[len(self.rows) // 2 :]
        self.width = max(map(extent, later))
        self.used = sum(map(any, zip(*later, strict=True)))  # columns that are not empty
        self.numeric = [*map(_mostly_numbers, zip(*later[-200:], strict=True))][: self.width]
        self.words = {
            place: collections.Counter(row[place] for row in self.rows)
            for place, numeric in enumerate(self.numeric)
            if not numeric and not all(is_missing(row[place]) for row in later)
        }
        most = min(len(self.rows) - 1, len(self.rows) // 2 + 1)
        self.categorical = {i for i, x in self.words.items() if len(x) <= most}
        self._may_have_row_names = _may_be_row_names([row[0] for row in self.rows])

    def aligned(self, row: Row) -> Row:
        """R writes no heading over its row names."""
        short = 1 < len(row) == self.length - 1 and extent(row) < self.width
        return ["", *row] if short and self._may_have_row_names else row

    def _comparable(self, row: Row) -> list[int]:
        return [
            place
            for place, cell in enumerate(row[: self.width])
            if (self.numeric[place] or place in self.categorical) and not is_missing(cell)
        ]

    def atypical(self, row: Row) -> list[int]:
        """The places of a row's atypical cells."""
        places = self._comparable(row)
        words = [i for i in places if self.numeric[i] and not is_number(row[i])]
        own = max(1, self.rows.count(row)) if words else 1  # joined files repeat their header
        return words + [i for i in places if not self.numeric[i] and self.words[i][row[i]] <= own]

    def typical(self, row: Row) -> int:
        return len(self._comparable(row)) - len(self.atypical(row))

    def is_wide(self, row: Row) -> bool:
        """Whether a row fills most columns, as a title does not."""
        return 2 * (filled(row) + (not row[0])) > self.used

    def has_room_for(self, row: Row) -> bool:
        return self.width <= len(row) and extent(row) <= self.length and self.is_wide(row)

    def is_clearly_data(self, row: Row) -> bool:
        return len(row) == self.length and filled(row) >= self.used and not self.atypical(row)

    def may_be_header(self, row: Row) -> bool:
        row = self.aligned(row)
        return self.has_room_for(row) and len(self.atypical(row)) > self.typical(row)

    def may_be_data(self, row: Row) -> bool:
        atypical, typical = len(self.atypical(row)), self.typical(row)
        if not self.width <= len(row) or extent(row) > self.length:
            return 2 * sum(map(is_number, row)) > filled(row)  # ragged, and to be reported as such
        return typical >= atypical if self.is_wide(row) else typical > 0 == atypical

    def may_be_units(self, row: Row) -> bool:
        signs = not any(cell.isalnum() or cell == "?" for cell in row)
        words = any(self.numeric[place] for place in self.atypical(row))
        return any(self.numeric) and not self.typical(row) and (signs or words)

    def counts_up(self, row: Row) -> bool:
        """Whether a row may number the columns: 0, 1, 2 as pandas writes them, or years."""
        numbers = {i: int(x) for i, x in enumerate(row) if x.isdecimal() and len(x) < 6}
        others = [i for i, cell in enumerate(row) if cell and i not in numbers]
        if not numbers or len({number - place for place, number in numbers.items()}) > 1:
            return False
        enough = len(numbers) >= (
            min(2, self.used - (not row[0])) if min(numbers.values()) == 0 else 4
        )
        named = all(
            not is_number(row[i]) and (i not in self.words or self.words[i][row[i]] <= 1)
            for i in others
        )
        return enough and named and self.has_room_for(row) and len(self.rows) > 1

    def has_unique_cell(self, row: Row) -> bool:
        """Whether a row has a cell that its column has nowhere else."""
        columns = zip(row, zip(*self.rows, strict=True), strict=False)
        return any(cell and column.count(cell) == 1 for cell, column in columns)

    def numbers_columns(self, row: Row) -> bool:
        """Whether a row counts up, and that can hardly be chance."""
        if not self.counts_up(row):
            return False
        places = [place for place, cell in enumerate(row) if cell.isdecimal()]
        below = [cells[place] for cells in self.rows[1:][-20:] for place in places]
        fractions = sum("." in cell or "," in cell for cell in below)
        return 3 * fractions > len(below) or not row[0] or (len(places) > 4 and len(self.rows) > 9)
