"""Full-text ranking: BM25 over word stems, as SQLite's FTS5 does it.

The tokenizer splits at spaces and punctuation, so it ranks poorly in a language that puts no spaces between words.
"""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

MOST_TERMS = 300
LEAST_SHARE = 0.25
"""The share of the best score that a text needs. What ranks far below the best only happens to share a word."""

# In a handful of texts BM25 cannot tell that these words are common.
_FILLERS = re.compile(
    "about|after|all|also|an|and|any|are|as|at|be|been|before|but|by|can|do|does|for|from|has|have|how|if|in|into|is|"
    "it|its|make|may|more|must|never|no|not|of|on|one|only|or|should|so|than|that|the|their|them|then|there|they|this|"
    "to|use|was|we|were|what|when|where|which|will|with|would|you|your|md|py|js|ts|src|tests?"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def relevant(texts: Sequence[str], query: str) -> list[int]:
    """The indexes of the texts that bear on the query, best first, and the later first among equals."""
    words = re.findall(r"[^\W_]{2,}", _HUMP.sub(" ", query).lower())
    terms = [word for word in dict.fromkeys(words) if not _FILLERS.fullmatch(word)][:MOST_TERMS]
    if not terms or not texts:
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE t USING fts5(text, content='', tokenize='porter unicode61')")
        index.executemany("INSERT INTO t(rowid, text) VALUES (?, ?)", enumerate(_HUMP.sub(" ", text) for text in texts))
        match = " OR ".join(f'"{term}"' for term in terms)
        rows = index.execute("SELECT rowid, -rank FROM t WHERE t MATCH ? ORDER BY rank, rowid DESC", [match]).fetchall()
    return [number for number, score in rows if score >= LEAST_SHARE * rows[0][1]]
