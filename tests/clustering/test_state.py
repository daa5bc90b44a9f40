"""Stored state can change: fields come and go by name, and migrations run in order."""

import msgspec
import numpy as np
import pytest

from clustering.state import documents, migrations
from clustering.state.documents import UnreadableState
from clustering.state.tables import f4, f8, i8, load_table, new_table, record_type, store_table

OLD = record_type(count=i8(), line=f4(3, 2), dropped=f8())


def stored():
    table = new_table(OLD, 2)
    table["count"], table["line"][1], table["dropped"] = [7, 0], 0.5, 9
    return store_table(table)


def test_fields_are_found_by_name_and_new_ones_take_their_defaults():
    table = load_table(stored(), record_type(factor=f8(default=1.5), line=f8(3, 2), count=i8(default=-1)), rows=3)
    assert table["count"].tolist() == [7, 0, -1]
    assert table["factor"].tolist() == [1.5] * 3
    np.testing.assert_array_equal(table["line"].sum(axis=(1, 2)), [0, 3, 0])


def test_a_field_of_another_shape_is_refused():
    with pytest.raises(ValueError, match=r"line has the shape \(3, 2\), and not \(4, 2\)"):
        load_table(stored(), record_type(line=f4(4, 2)))


@pytest.mark.parametrize("damage", [{"rows": 10**12}, {"words": b""}, {"fields": ()}])
def test_a_damaged_table_is_refused_before_memory_is_spent(damage):
    with pytest.raises(ValueError, match="wrong size"):
        load_table(msgspec.structs.replace(stored(), **damage), OLD)


class Today(msgspec.Struct):
    seconds: float


class Tomorrow(msgspec.Struct):
    seconds: float  # still written, for the workers that have yet to be upgraded
    minutes: float
    days: int = 3


def test_a_later_version_migrates_todays_state_and_can_run_beside_todays_workers(monkeypatch):
    today = documents.encode("camera", Today(120))
    with monkeypatch.context() as later:
        later.setitem(
            migrations.CHAIN, migrations.VERSION, {"camera": lambda old: old | {"minutes": old["seconds"] / 60}}
        )
        for module in (migrations, documents):
            later.setattr(module, "VERSION", max(migrations.CHAIN) + 1)
        migrated = documents.decode("camera", today, Tomorrow)
        assert migrated == Tomorrow(120, 2, 3)
        rolling = documents.encode("camera", migrated)
        later.setattr(documents, "OLDEST_READER", documents.VERSION)
        breaking = documents.encode("camera", migrated)
    assert documents.decode("camera", rolling, Today) == Today(120)
    with pytest.raises(UnreadableState, match=f"format version {migrations.VERSION + 1}"):
        documents.decode("camera", breaking, Today)


def test_one_kind_of_state_is_not_taken_for_another():
    with pytest.raises(UnreadableState, match="not a wayfield model file"):
        documents.decode("model", documents.encode("camera", Today(1)), Today)


def test_a_large_document_is_compressed_and_opens():
    class Large(msgspec.Struct):
        text: str

    data = documents.encode("camera", Large("route " * 100_000))
    assert len(data) < 50_000 and documents.decode("camera", data, Large).text == "route " * 100_000
