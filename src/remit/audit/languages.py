"""Passages in another language. A heuristic: it counts the common words of each language, and the letters."""

import json
import re
import unicodedata
from collections import Counter
from functools import cache

import stopwordsiso

from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.tree import Tree, line_at

SETTINGS = ".bemyagent/settings.json"
_FEWEST_WORDS = 8
_FEWEST_SIGNS = 3
_UNSPACED = {"HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "CJK": "zh"}


def check(tree: Tree) -> AuditResult:
    passages = [(page.path, line, text) for page in tree.pages.values() for line, text in page.prose]
    text = tree.text(SETTINGS)
    try:
        settings = json.loads(text.strip() or "{}")
    except json.JSONDecodeError as error:
        broken = Finding(SETTINGS, error.lineno, f"this is not JSON: {error.msg}", SETTINGS)
        return AuditResult(f"the language in {SETTINGS} cannot be read", (broken,), judged=False)
    chosen = settings.get("language") if isinstance(settings, dict) else None
    votes = Counter(found for _, _, passage in passages if (found := _likeliest(passage)))
    most = max(votes, key=votes.__getitem__, default="en")
    expected = re.split("[-_]", str(chosen).strip().lower())[0] if chosen else most
    if expected not in _common_words():
        return skip(f"the language {chosen!r} is not a two-letter code that Remit knows")
    findings = [
        Finding(path, line, f"this reads as {found}, but the docs are in {expected}", f"{path}:language")
        for path, line, passage in passages
        if (found := other_than(expected, passage))
    ]
    if chosen and len(findings) > max(len(tree.pages), votes.total() / 2) and most != expected:
        said = f"language is {chosen}, but most of the docs read as {most}"
        findings = [Finding(SETTINGS, line_at(text, max(0, text.find('"language"'))), said, "language")]
    return AuditResult(f"the language is {expected}", tuple(findings))


def other_than(expected: str, passage: str) -> str | None:
    """The language of the passage, if it is clearly not the expected one."""
    found = _likeliest(passage)
    if found is None or found == expected or (found, expected) == ("zh", "ja"):
        return None
    if found in _UNSPACED.values():
        return found
    words = set(_words(passage))
    theirs, ours = words & _common_words()[found], words & _common_words()[expected]
    signs = len(theirs - ours)
    return found if signs >= max(_FEWEST_SIGNS, 3 * len(ours - theirs), len(words) / 6) else None


def _likeliest(passage: str) -> str | None:
    scripts = Counter(unicodedata.name(one, "?").split()[0] for one in passage if one.isalpha() and not one.isascii())
    words = _words(passage)
    if sum(scripts[script] for script in _UNSPACED) >= max(_FEWEST_WORDS, 2 * sum(map(str.isascii, words))):
        return next(language for script, language in _UNSPACED.items() if scripts[script])
    if len(words) < _FEWEST_WORDS:
        return None
    counts = {language: len(common.intersection(words)) for language, common in _common_words().items()}
    best = max(counts, key=lambda language: (counts[language], language == "en"))
    return best if counts[best] >= _FEWEST_SIGNS else None


def _words(passage: str) -> list[str]:
    """Less single letters, abbreviations and names with digits, dots or slashes, which belong to no language."""
    pieces = (piece.strip("\"'.,;:!?()«»“”„¿¡") for piece in passage.split())
    return [one.lower() for one in pieces if len(one) > 1 and not one.isupper() and not re.search(r"[\d_./=|-]", one)]


@cache
def _common_words() -> dict[str, set[str]]:
    return {language: stopwordsiso.stopwords(language) for language in sorted(stopwordsiso.langs())}
