"""The matching stages against naive searches, and at sizes that cases cannot hold."""

import itertools
import random
import re

import pytest

ENTITIES = {"source": ["a"], "dest": ["b"], "dictionaries": ["terms.csv"]}


def results(millrace, stage, texts):
    source = millrace.documents({"id": str(n), "a": text} for n, text in enumerate(texts))
    found = [doc.get("b", []) for doc in millrace.run(source, [stage]).docs]
    return [value if isinstance(value, list) else [value] for value in found]


def match_query(queries):
    return {
        "class": "MatchQuery",
        "fields": ["a"],
        "queries": [{query: query} for query in queries],
        "matchedQueriesField": "b",
    }


def random_text(rng, alphabet, longest):
    return "".join(rng.choices(alphabet, k=rng.randint(1, longest)))


def occurrences(terms, text, whole_words):
    for term, start in itertools.product(terms, range(len(text))):
        end = start + len(term)
        neighbours = text[start - 1 : start] + text[end : end + 1]
        if text[start:end] == term and not (whole_words and any(map(str.isalpha, neighbours))):
            yield start, end, term


@pytest.mark.parametrize("whole_words", [True, False])
@pytest.mark.parametrize(
    ("name", "order"),
    [("ExtractEntities", lambda match: match[1:]), ("ExtractEntitiesFST", lambda match: match)],
)
def test_every_occurrence_of_a_term_is_found(millrace, name, order, whole_words):
    rng = random.Random(1)
    terms = sorted({random_text(rng, "aé-.", 6) for _ in range(150)})
    texts = [random_text(rng, "aé-.", 30) for _ in range(100)]
    millrace.write("terms.csv", "\n".join(rng.sample(terms, len(terms))))
    stage = {"class": name, **ENTITIES, "onlyWholeWords": whole_words}
    assert results(millrace, stage, texts) == [
        [term for *_, term in sorted(occurrences(terms, text, whole_words), key=order)]
        for text in texts
    ]


def test_case_is_folded_wherever_a_character_falls_in_a_long_text(millrace):
    rng = random.Random(5)
    texts = [random_text(rng, "aAéÉⱥȺ東𐐀", 90) for _ in range(200)]
    millrace.write("terms.csv", "".join(f"{text.lower()}\n" for text in texts))
    stage = {"class": "ExtractEntities", **ENTITIES, "ignoreCase": True}
    assert results(millrace, stage, texts) == [[text.lower()] for text in texts]


def test_every_term_of_a_large_dictionary_is_extracted(millrace):
    numbers = range(50000)
    millrace.write("terms.csv", "".join(f"Term {n}x,{n}\n" for n in numbers))
    stage = {"class": "ExtractEntities", **ENTITIES, "ignoreCase": True}
    text = " ".join(f"TERM {n}X" for n in range(60000))
    assert results(millrace, stage, [text]) == [[str(n) for n in numbers]]


def test_a_long_term_that_keeps_almost_matching_is_found(millrace):
    """A search that starts again at each word would take 10^11 steps."""
    millrace.write("terms.csv", "a " * 100000 + "b,found")
    stage = {"class": "ExtractEntities", **ENTITIES}
    assert results(millrace, stage, ["a " * 600000 + "b"]) == [["found"]]


def random_pattern(rng, depth=0):
    if depth == 3 or rng.random() < 0.3:
        return rng.choice(["a", "b", "é", ".", "[^a]", "[a-b]"])
    left, right = (random_pattern(rng, depth + 1) for _ in range(2))
    repeat = rng.choice(["*", "+", "?", "{2}", "{0,2}", "{2,}"])
    return rng.choice([left + right, f"({left}|{right})", f"({left}){repeat}"])


def test_patterns_agree_with_python(millrace):
    rng = random.Random(2)
    patterns = sorted({random_pattern(rng) for _ in range(200)})
    words = [random_text(rng, "abé", 6) for _ in range(100)]
    assert results(millrace, match_query(f"/{p}/" for p in patterns), words) == [
        [f"/{p}/" for p in patterns if re.fullmatch(p, word)] for word in words
    ]


def test_a_range_of_numbers_holds_just_those_numbers(millrace):
    rng = random.Random(4)
    ranges = [(0, 999), *(sorted(rng.choices(range(1200), k=2)) for _ in range(40))]
    queries = {f"/<{low:04}-{high:04}>/": range(low, high + 1) for low, high in ranges}
    queries |= {f"/<{low:05}-{high}>/": range(low, high + 1) for low, high in ranges}
    assert results(millrace, match_query(queries), (f"{n:04}" for n in range(1300))) == [
        [query for query, numbers in queries.items() if n in numbers] for n in range(1300)
    ]


def least_slop(phrase, words):
    places = [[at for at, word in enumerate(words) if word == wanted] for wanted in phrase]
    choices = [choice for choice in itertools.product(*places) if len(set(choice)) == len(phrase)]
    starts = [[at - n for n, at in enumerate(choice)] for choice in choices]
    return min((max(each) - min(each) for each in starts), default=99)


def test_a_phrase_matches_when_any_choice_of_words_is_near_enough(millrace):
    rng = random.Random(3)
    phrases = [(random_text(rng, "xyz", 4), rng.randrange(5)) for _ in range(60)]
    queries = {f'"{" ".join(phrase)}"~{slop}': (phrase, slop) for phrase, slop in phrases}
    texts = [random_text(rng, "wxyz", 10) for _ in range(100)]
    assert results(millrace, match_query(queries), map(" ".join, texts)) == [
        [query for query, (phrase, slop) in queries.items() if least_slop(phrase, text) <= slop]
        for text in texts
    ]


def test_a_long_word_is_cut_into_pieces(millrace):
    stage = match_query(["/é{255}/", "/é{45}/", "/é{300}/"])
    assert results(millrace, stage, ["é" * 300]) == [["/é{255}/", "/é{45}/"]]


@pytest.mark.parametrize(
    ("query_of", "limit", "error"),
    [
        (lambda n: "(" * n + "x" + ")" * n, 64, "groups nest more than 64 deep"),
        (lambda n: "/" + "(" * n + "x" + ")" * n + "/", 64, "the pattern nests more than 64 deep"),
        (lambda n: '"' + "x " * n + '"', 256, "a phrase may have at most 256 words"),
        (lambda n: "x~ " * n, 1024, "at most 1024 wildcards, patterns, fuzzy terms and ranges"),
        (lambda n: f"/x|y{{{n - 3}}}/", 1000, "it has more than 1000 steps"),
    ],
)
def test_a_query_works_up_to_a_limit_and_is_refused_beyond_it(millrace, query_of, limit, error):
    assert results(millrace, match_query([query_of(limit)]), ["x " * 256]) == [[query_of(limit)]]
    stages = [match_query([query_of(limit + 1)]) | {"queries": [{"q": query_of(limit + 1)}]}]
    assert error in millrace.run(millrace.documents([]), stages, code=1).stderr


@pytest.mark.parametrize("command", ["list", "describe"])
def test_a_module_is_shown_with_the_built_in_components(millrace, command):
    assert "DetectLanguage" in millrace.call(command).stdout


def test_a_module_is_suggested_for_a_misspelt_class(millrace):
    result = millrace.run(millrace.documents([]), [{"class": "DetectLangauge"}], code=1)
    assert "did you mean 'DetectLanguage'?" in result.stderr


@pytest.mark.parametrize("uses_module", [True, False])
def test_language_tables_are_loaded_only_for_a_config_that_needs_them(millrace, uses_module):
    stages = [{"class": "DetectLanguage", "source": ["a"], "languageField": "b"}] * uses_module
    result = millrace.run(millrace.documents([]), stages, env={"LD_DEBUG": "files"})
    assert ("libcld2" in result.stderr) == uses_module
