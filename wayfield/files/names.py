"""A table's ids, classes and cameras. Each is handled once for a chunk of rows, and not once for every row."""

import re
import unicodedata
from typing import IO

import numpy as np
from arro3.compute import dictionary_encode
from arro3.core import Array, dictionary_dictionary, dictionary_indices

_SPACES = " \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_FLOAT = re.compile(r"-?\d{1,15}\.0+|-?\d\.\d{6,}e\+0\d", re.ASCII)
_LENGTH_BITS = 16
REMEMBERED_NAMES = 2**17


def tidy(cell: str) -> str:
    """Tools that keep whole numbers as floats write 7 as 7.0, or as 7.000e+00."""
    name = unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip(_SPACES))
    return str(int(float(name))) if "." in name and _FLOAT.fullmatch(name) and float(name).is_integer() else name


def names_in(cells: Array, unnamed: str = "") -> tuple[list[str], np.ndarray]:
    """The names, and each cell's place among them. An empty cell has the name `unnamed`."""
    spellings, places = _distinct(cells)
    return _merged([tidy(spelling) or unnamed for spelling in spellings], places)


class NameFile:
    """Names wait on disk, and a row holds only their addresses. One name may have several."""

    def __init__(self, disk: IO[bytes]) -> None:
        self._disk, self._size = disk, 0
        self._addresses: dict[str, int] = {}  # so that a scattered id has one, and is read back once

    def write(self, names: list[str]) -> np.ndarray:
        """Gives the address of each."""
        if len(self._addresses) > REMEMBERED_NAMES:
            self._addresses.clear()
        new = [name for name in names if name not in self._addresses]
        encoded = list(map(str.encode, new))
        lengths = np.fromiter(map(len, encoded), np.int64)
        starts = self._disk.seek(self._size) + lengths.cumsum() - lengths
        self._size += self._disk.write(b"".join(encoded))
        self._addresses.update(zip(new, (starts << _LENGTH_BITS | lengths).tolist(), strict=True))
        return np.fromiter(map(self._addresses.__getitem__, names), np.int64)

    def read(self, addresses: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The names, and each address's place among them."""
        distinct, places = _distinct(Array.from_numpy(np.ascontiguousarray(addresses)))
        names = []
        for address in distinct:
            self._disk.seek(address >> _LENGTH_BITS)
            names.append(self._disk.read(address % 2**_LENGTH_BITS).decode())
        return _merged(names, places)


def _distinct(values: Array) -> tuple[list, np.ndarray]:
    encoded = dictionary_encode(values)
    return list(dictionary_dictionary(encoded).to_pylist()), dictionary_indices(encoded).to_numpy()


def _merged(names: list[str], places: np.ndarray) -> tuple[list[str], np.ndarray]:
    """With each name once."""
    new_places: dict[str, int] = {}
    moves = np.array([new_places.setdefault(name, len(new_places)) for name in names], np.int32)
    return list(new_places), moves.take(places)
