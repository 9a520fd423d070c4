"""Stages whose values cannot be written down as cases: the random ones, and Timestamp.

Every bound on a distribution is at least ten standard deviations wide.
"""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from harness import sequence

COUNT = 4000
NESTED = {
    "class": "AddRandomNestedField",
    "targetField": "data",
    "entries": {"x": "number", "y": "number"},
    "minNumObjects": 1,
    "maxNumObjects": 4,
    "generators": {"number": {"class": "AddRandomDouble"}},
}
RANDOM_STAGES = [
    {"class": "AddRandomBoolean"},
    {"class": "AddRandomInt"},
    {"class": "AddRandomDouble"},
    {"class": "AddRandomDate", "rangeEndDate": "2030-01-01"},
    {"class": "AddRandomString", "inputDataPath": "terms", "rangeSize": 50},
    {"class": "RandomVector", "fields": ["data"], "dimensions": 4},
    NESTED,
]
each_stage = pytest.mark.parametrize("stage", RANDOM_STAGES, ids=lambda stage: stage["class"])
seeded_or_not = pytest.mark.parametrize("seed", [None, 0])


@pytest.fixture(autouse=True)
def terms(millrace):
    millrace.write("terms", "".join(f"term {n}\n" for n in range(100)))


def draw(millrace, stage, count=COUNT, **keys):
    return [doc["data"] for doc in millrace.run(sequence(count), [stage | keys]).docs]


def assert_even_over(values, expected):
    counts = Counter(values)
    assert set(counts) == set(expected)
    mean = counts.total() / len(counts)
    assert all(abs(count - mean) < 10 * mean**0.5 for count in counts.values()), counts


@pytest.mark.threaded
@each_stage
def test_seeded_values_follow_only_the_seed_and_the_id(millrace, stage):
    def values(numbers, stages, threads):
        source = millrace.documents({"id": str(n)} for n in numbers)
        docs = millrace.run(source, stages, worker={"threads": threads}).docs
        return {doc["id"]: doc["data"] for doc in docs}

    first = values(range(2000), [stage | {"seed": 1}], 1)
    earlier = {"class": "AddRandomInt", "fieldName": "other"}
    assert values(reversed(range(2000)), [earlier, stage | {"seed": 1}], 4) == first
    assert values(range(2000), [stage | {"seed": 2}], 1) != first


@each_stage
def test_unseeded_runs_differ(millrace, stage):
    assert draw(millrace, stage, 200) != draw(millrace, stage, 200)


@pytest.mark.threaded
def test_unseeded_workers_do_not_repeat_each_other(millrace):
    stage = {"class": "RandomVector", "fields": ["data"], "dimensions": 8}
    docs = millrace.run(sequence(COUNT), [stage], worker={"threads": 4}).docs
    assert len({tuple(doc["data"]) for doc in docs}) == COUNT


def test_stages_that_share_a_seed_are_independent(millrace):
    stages = [{"class": "AddRandomInt", "fieldName": f, "rangeEnd": 2, "seed": 1} for f in "ab"]
    docs = millrace.run(sequence(COUNT), stages).docs
    assert_even_over((2 * doc["a"] + doc["b"] for doc in docs), range(4))


@seeded_or_not
def test_booleans_follow_the_percentage(millrace, seed):
    assert (
        700 < sum(draw(millrace, {"class": "AddRandomBoolean"}, percentTrue=25, seed=seed)) < 1300
    )


@seeded_or_not
def test_integers_are_even(millrace, seed):
    values = draw(millrace, {"class": "AddRandomInt"}, rangeStart=-2, rangeEnd=3, seed=seed)
    assert_even_over(values, range(-2, 3))


@pytest.mark.parametrize(("name", "end"), [("AddRandomInt", 2**62), ("AddRandomDouble", 1.5e308)])
def test_a_range_too_wide_to_subtract_is_even(millrace, name, end):
    values = draw(millrace, {"class": name}, rangeStart=-end, rangeEnd=end)
    assert_even_over((value // (end / 2) for value in values), range(-2, 2))


def test_dates_are_even_and_to_the_millisecond(millrace):
    stage = {"class": "AddRandomDate", "rangeStartDate": "1969-12-31", "rangeEndDate": "1970-01-02"}
    values = draw(millrace, stage)
    assert all(re.fullmatch(r"[\d-]{10}T[\d:]{8}(\.\d{3})?Z", value) for value in values)
    assert_even_over((value[:10] for value in values), ["1969-12-31", "1970-01-01"])


def test_dates_run_from_1970_to_now_by_default(millrace):
    values = [datetime.fromisoformat(v) for v in draw(millrace, {"class": "AddRandomDate"})]
    assert 1970 <= min(values).year < 1975
    assert timedelta(days=-1) < datetime.now(UTC) - max(values) < timedelta(days=2000)


def test_vectors_are_even(millrace):
    vectors = draw(millrace, {"class": "RandomVector", "fields": ["data"], "dimensions": 50}, 200)
    assert {len(vector) for vector in vectors} == {50}
    assert_even_over((x // 0.5 for vector in vectors for x in vector), range(-2, 2))


@seeded_or_not
def test_terms_come_from_one_subset_of_the_file(millrace, seed):
    stage = {"class": "AddRandomString", "inputDataPath": "terms", "rangeSize": 20, "seed": seed}
    texts = draw(millrace, stage, minNumOfTerms=2, maxNumOfTerms=4)
    assert_even_over(map(len, texts), [2, 3, 4])
    drawn = [term for terms in texts for term in terms]
    assert len(set(drawn)) == 20
    assert set(drawn) != {f"term {n}" for n in range(20)}
    assert_even_over(drawn, set(drawn) & {f"term {n}" for n in range(100)})


def test_each_use_of_a_generator_is_fresh(millrace):
    lists = draw(millrace, NESTED, seed=1)
    assert_even_over(map(len, lists), [1, 2, 3, 4])
    values = [value for objects in lists for item in objects for value in item.values()]
    assert len(set(values)) == len(values)


def test_a_generator_can_have_its_own_seed(millrace):
    stage = NESTED | {"minNumObjects": 4}
    stage["generators"] = {"number": {"class": "AddRandomDouble", "seed": 1}}
    assert draw(millrace, stage, 50) == draw(millrace, stage, 50)


def test_timestamp_is_the_present_in_utc(millrace):
    stage = {"class": "Timestamp", "destField": "at"}
    (doc,) = millrace.run(sequence(1), [stage], env={"TZ": "Asia/Tokyo"}).docs
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}(\.(\d{3}){1,3})?Z", doc["at"])
    assert abs(datetime.now(UTC) - datetime.fromisoformat(doc["at"])) < timedelta(hours=1)
