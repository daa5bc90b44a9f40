"""The text of a label on a map."""

import unicodedata

LABEL_LETTERS = 30  # Chosen: more would hide the map


def label_text(name: str, suffix: str = "") -> tuple[str, int]:
    """With the width of its label, guessed, since the font is the viewer's."""
    text = (name if len(name) <= LABEL_LETTERS else name[: LABEL_LETTERS - 1] + "…") + suffix
    wide = sum(unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw" for letter in text)
    narrow = sum(letter in " ijlft.,:()'" for letter in text)
    return text, 14 + 8 * len(text) + 5 * wide - 2 * narrow
