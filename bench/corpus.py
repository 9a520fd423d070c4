"""Seeded text that looks like prose to a parser: Zipfian words, some of them not ASCII.

Only random.Random.random() is used, the one call whose sequence Python keeps stable.
"""

import bisect
import itertools
import random
import time
from collections.abc import Sequence

EPOCH = 1420070400  # 2015-01-01
TEN_YEARS = 315360000
NON_ASCII = 0.05  # share of text spans (fields, sentences) that are not ASCII
LONGEST_SPAN = 512  # words

COMMON = (
    "the of and to a in is that for it as was with be by on not he this are or his from at "
    "which but have an had they you were their one all we can her has there been if more "
    "when will would who so no about up out time into only new some could these two may "
    "first then do any like my now over such our most after also did many before must "
    "through years where much way well down should because each just those people how"
)
ONSETS = "b c d f g h l m n p r s t v w br ch cl cr dr fl gr pl pr sh st th tr"
VOWELS = "a e i o u a e i o ea ou ai"
CODAS = ["", "", "", "", "n", "r", "s", "t", "l", "d", "ng", "nt", "st", "ck"]
LATIN = "é lè ça ño für grö ße å ø re la de mon ti ção ğı ła ž"
SCRIPTS = [  # syllables; 2-, 3- and 4-byte UTF-8
    LATIN,
    LATIN,
    "по ра ни ко ст ве ло ми да жи тр ен ск ов",
    " ".join("検索文書数据处理引擎東京市場製品価格のはをがです한국어"),
    "it’s — “so” … € ™ 😀 🚀 👍 go on to re in",
]


class Dice:
    """A named random stream, so that drawing from one never shifts another."""

    def __init__(self, seed: int, name: str) -> None:
        self.rnd = random.Random(f"{seed}/{name}").random

    def num(self, lo: int, hi: int) -> int:
        return lo + int(self.rnd() * (hi - lo + 1))

    def pick(self, items: Sequence[str]) -> str:
        return items[int(self.rnd() * len(items))]

    def zipf(self, items: Sequence[str], n: int) -> list[str]:
        """n draws from items, the k-th with weight 1/k."""
        sums = list(itertools.accumulate(1 / k for k in range(1, len(items) + 1)))
        total, last = sums[-1], len(items) - 1
        return [items[bisect.bisect(sums, self.rnd() * total, 0, last)] for _ in range(n)]


class WordStream:
    """Words joined once, so that a span of text costs one slice."""

    def __init__(self, words: Sequence[str]) -> None:
        self.text = " ".join(words)
        self.starts = [0, *itertools.accumulate(len(word) + 1 for word in words)]
        self.limit = len(words) - LONGEST_SPAN

    def span(self, dice: Dice, lo: int, hi: int) -> str:
        first = int(dice.rnd() * self.limit)
        return self.text[self.starts[first] : self.starts[first + dice.num(lo, hi)] - 1]


def vocabulary(dice: Dice) -> list[str]:
    onsets, vowels = ONSETS.split(), VOWELS.split()
    words = dict.fromkeys(COMMON.split())  # unlike a set, keeps its order
    while len(words) < 50000:
        length = 1 + int(dice.rnd() * (1.5 if len(words) < 2000 else 2.6))
        parts = (dice.pick(onsets) + dice.pick(vowels) + dice.pick(CODAS) for _ in range(length))
        words["".join(parts)] = None
    return list(words)


def foreign_words(dice: Dice, script: str) -> list[str]:
    syllables = script.split()
    words = ["".join(dice.pick(syllables) for _ in range(dice.num(1, 3))) for _ in range(3000)]
    return dice.zipf(words, 20000)


class Corpus:
    """The words that all workloads of one seed share."""

    def __init__(self, seed: int) -> None:
        dice = Dice(seed, "corpus")
        words = vocabulary(dice)
        self.ascii = WordStream(dice.zipf(words, 1000000))
        self.foreign = WordStream([w for script in SCRIPTS for w in foreign_words(dice, script)])
        self.tags = dice.zipf(words[200:2200], 65536)
        self.brands = [word.capitalize() for word in words[3000:8000]]
        self.brand_draws = dice.zipf(self.brands, 65536)


class Source(Dice):
    """One workload's draws from the corpus."""

    def __init__(self, corpus: Corpus, seed: int, name: str) -> None:
        super().__init__(seed, name)
        self.corpus = corpus

    def words(self, lo: int, hi: int, non_ascii: float = NON_ASCII) -> str:
        stream = self.corpus.foreign if self.rnd() < non_ascii else self.corpus.ascii
        return stream.span(self, lo, hi)

    def sentence(self) -> str:
        r = self.rnd()
        if r < 0.55:
            s = self.words(6, 24) + "."
        elif r < 0.85:
            s = f"{self.words(4, 12)}, {self.words(4, 14)}."
        elif r < 0.90:
            s = f'{self.words(3, 8)} "{self.words(2, 6)}" {self.words(2, 8)}.'
        elif r < 0.93:
            s = f"{self.words(3, 8)} Dr. {self.pick(self.corpus.brands)} {self.words(3, 8)}."
        elif r < 0.96:
            s = f"{self.words(3, 8)} {self.num(1, 99)}.{self.num(0, 9)}% {self.words(3, 8)}."
        else:
            s = self.words(4, 14) + ("?" if r < 0.99 else "!")
        return s[0].upper() + s[1:]

    def paragraph(self) -> str:
        return " ".join([self.sentence() for _ in range(self.num(3, 7))])

    def prose(self, size: int) -> str:
        parts = []
        while size > 0:
            parts.append(self.paragraph())
            size -= len(parts[-1]) + 2
        return "\n\n".join(parts)

    def brand(self) -> str:
        return self.pick(self.corpus.brand_draws)

    def price(self) -> str:
        return f"{self.num(99, 99999) / 100:.2f}"

    def tags(self, lo: int, hi: int) -> list[str]:
        first = int(self.rnd() * 65000)
        return self.corpus.tags[first : first + self.num(lo, hi)]

    def date(self, pattern: str = "%Y-%m-%dT%H:%M:%SZ") -> str:
        return time.strftime(pattern, time.gmtime(EPOCH + int(self.rnd() * TEN_YEARS)))
