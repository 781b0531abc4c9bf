"""Very many made-up people, as columns, of whom a tenth have one name."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.linkage.made_up import Maker, word_of
from benchmarks.linkage.sets import Score, score_of
from linkage.matching import Records

COMMON_NAME = "john smith"


def crowd(size: int, seed: int = 0) -> pa.Table:
    """`id`, `entity` and six properties. A fifth of the records repeat another, with errors and gaps."""
    random, maker = np.random.default_rng(seed), Maker(str(seed))
    people = size - size // 5
    entity = np.concatenate([np.arange(people), random.integers(people, size=size - people)])

    def words(lexicon: str, count: int, head: int) -> pa.Array:
        ranks = (head * ((count + head) / head) ** random.random(people)).astype(int) - head
        return pa.array([word_of(lexicon, rank) for rank in range(count)]).take(ranks)

    def numbers(low: int, high: int) -> pa.Array:
        return pa.array(random.integers(low, high, people)).cast(pa.string())

    def joined(*parts: pa.Array) -> pa.Array:
        return pc.binary_join_element_wise(*parts, " ")

    name = joined(words("given", 5000, 10), words("family", 50_000, 50))
    columns = {
        "name": pc.if_else(random.random(people) < 0.11, COMMON_NAME, name),
        "born": pa.array(random.integers(-15_000, 15_000, people).astype("datetime64[D]")).cast(pa.string()),
        "address": joined(numbers(1, 200), words("street", 20_000, 100), words("way", 6, 1)),
        "city": words("city", 5000, 5),
        "postcode": numbers(10_000, 100_000),
        "occupation": words("job", 300, 3),
    }
    for name, column in columns.items():
        copies = [
            None if draw < 0.08 and name != "name" else maker.typo(value) if draw > 0.8 else value
            for value, draw in zip(
                column.take(entity[people:]).to_pylist(), random.random(size - people), strict=True
            )
        ]
        columns[name] = pa.concat_arrays([column, pa.array(copies, pa.string())])
    ids = pc.binary_join_element_wise("p", pa.array(random.permutation(size)).cast(pa.string()), ":")
    return pa.table({"id": ids, "entity": entity, **columns})


def changed(people: pa.Table, share: float) -> pa.Table:
    """Of that share of the records, a third is gone, a third is new, and a third has another address."""
    step = round(3 / share)
    place = np.arange(len(people)) % step
    address = pc.if_else(place == 0, people["address"].take(np.arange(len(people))[::-1]), people["address"])
    new = people.filter(place == 1)
    new = new.set_column(0, "id", pc.binary_join_element_wise(new["id"], "again", " "))
    moved = people.set_column(people.column_names.index("address"), "address", address)
    return pa.concat_tables([moved.filter(place != 2), new])


def records(people: pa.Table) -> Records:
    def constant(text: str) -> pa.Array:
        return pa.DictionaryArray.from_arrays(np.zeros(len(people), np.int8), [text])

    values = [
        pa.table({"id": people["id"], "property": constant(name), "value": people[name]})
        for name in people.column_names[2:]
    ]
    sources = pa.table({"id": people["id"], "source": constant("register")})
    return Records(sources, pa.concat_tables(values), {"born": "date"})


def score(people: pa.Table, groups: pa.Table) -> Score:
    members = groups.filter(pc.field("confidence") >= 0.5)["members"].combine_chunks()
    entities = people["entity"].take(pc.index_in(members.flatten(), people["id"].combine_chunks()))
    return score_of(
        members.value_parent_indices().to_numpy(), entities.to_numpy(), people["entity"].to_numpy()
    )
