"""List the words that are not enough alone to name a company.

    .venv/bin/python scripts/list_words.py COMPANIES.csv NEWS...

COMPANIES.csv is a list of legal names, such as NSE's. This replaces models/names/common.toml.
"""

import json
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path

from models.data.rows import read_rows
from models.encoder.runtime import TOKENIZER
from models.model import DEFAULT
from models.names.spellings import stem_of
from models.names.watchlist import read_watchlist
from models.names.words import COMMON, words

HEADING = """\
# Words that are not enough alone to name a company. scripts/list_words.py makes this file.
# ordinary: frequent in lower case in news. known: other dictionary words, places and first names,
# from news and from BERT's vocabulary (Google, Apache License 2.0). shared: the first word of
# several companies' names. taken: other names and initials that the news already uses for someone.
# openings: such a name, joined to the word with which it usually begins a company's.
"""


def list_words(names: list[str], texts: list[str]) -> dict[str, set[str]]:
    seen = Counter(
        word for text in texts for word in re.findall(r"(?<![\w./@])[A-Za-z]{2,}\b", text)
    )
    uses = Counter[str]()
    for word, count in seen.items():
        uses[word.lower()] += count
    lower = {word for word, count in uses.items() if seen[word] >= max(2, 0.3 * count)}
    ordinary = {word for word in lower if seen[word] >= 25}
    vocabulary = json.loads((DEFAULT / TOKENIZER).read_bytes())["model"]["vocab"]
    known = lower | set(filter(re.compile("[a-z]{2,}").fullmatch, vocabulary))
    pairs = Counter(
        (first.lower(), second.lower())
        for text in texts
        for first, second in re.findall(r"\b([A-Z][A-Za-z]+) (?=([A-Z][a-z]+))", text)
    )
    surnames, lines = Counter[str](), lower | words().business | words().follows | {"india"}
    for (first, second), count in pairs.items():
        surnames[first] += count * (second not in lines)
    known |= {
        word for word, count in surnames.items() if count >= max(3, 0.5 * uses[word])
    } - ordinary
    taken = {word for word, count in uses.items() if count >= 3} - known
    firsts = Counter(stem.split()[0].lower() for stem in set(map(stem_of, names)))
    return {
        "ordinary": ordinary,
        "known": known - ordinary,
        "taken": taken,
        "openings": {
            f"{first}_{second}"
            for (first, second), count in pairs.items()
            if first in taken and second in lines and count >= 0.15 * uses[first]
        },
        "shared": {word for word, count in firsts.items() if count > 1 and word.isalpha()} - known,
    }


if __name__ == "__main__":
    names = [row.name for row in read_watchlist(Path(sys.argv[1]))]
    rows = [row.fields for path in sys.argv[2:] for row in read_rows(path)]
    texts = [row.get(field, "") for row in rows for field in ("title", "summary")]
    lists = list_words(names, texts).items()
    wrapped = (textwrap.fill(" ".join(sorted(own)), 100) for _, own in lists)
    filled = (f"{name} = '''\n{text}'''\n" for (name, _), text in zip(lists, wrapped, strict=True))
    COMMON.write_text("\n".join([HEADING, *filled]), encoding="utf-8")
