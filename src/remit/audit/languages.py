"""Passages in another language. A heuristic: it counts the common words of each language, and the letters."""

import json
import re
import unicodedata
from collections import Counter
from functools import cache

import stopwordsiso

from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.tree import Tree, line_at
from remit.knowledge.bemyagent import SETTINGS

_FEWEST_WORDS = 8
_FEWEST_COMMON_WORDS = 3
_LANGUAGE_OF_SCRIPT = {"HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "CJK": "zh"}
"""These languages are told by their letters, and not by their words."""
_NAMES = {
    "af": "Afrikaans", "ar": "Arabic", "bg": "Bulgarian", "bn": "Bengali", "br": "Breton", "ca": "Catalan",
    "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English", "eo": "Esperanto", "es": "Spanish",
    "et": "Estonian", "eu": "Basque", "fa": "Persian", "fi": "Finnish", "fr": "French", "ga": "Irish", "gl": "Galician",
    "gu": "Gujarati", "ha": "Hausa", "he": "Hebrew", "hi": "Hindi", "hr": "Croatian", "hu": "Hungarian",
    "hy": "Armenian", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "ku": "Kurdish",
    "la": "Latin", "lt": "Lithuanian", "lv": "Latvian", "mr": "Marathi", "ms": "Malay", "nl": "Dutch",
    "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sk": "Slovak",
    "sl": "Slovenian", "so": "Somali", "st": "Sotho", "sv": "Swedish", "sw": "Swahili", "th": "Thai", "tl": "Tagalog",
    "tr": "Turkish", "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "yo": "Yoruba", "zh": "Chinese", "zu": "Zulu",
}  # fmt: skip


def check(tree: Tree) -> AuditResult:
    settings_text = tree.text(SETTINGS)
    try:
        settings = json.loads(settings_text.strip() or "{}")
    except json.JSONDecodeError as error:
        broken = Finding(SETTINGS, error.lineno, f"this file is not valid JSON: {error.msg}", SETTINGS)
        return AuditResult(f"the language in {SETTINGS} cannot be read", (broken,), judged=False)
    configured = settings.get("language") if isinstance(settings, dict) else None

    passages = [(page.path, line, text) for page in tree.pages.values() for line, text in page.prose]
    guesses = [_likeliest(text) for _, _, text in passages]
    votes = Counter(guess for guess in guesses if guess)
    commonest = max(votes, key=votes.__getitem__, default="en")
    expected = _without_region(str(configured)) if configured else commonest
    if expected not in _common_words():
        return skip(f'the language {configured!r} in {SETTINGS} is unknown; use a two-letter code, such as "en"')

    findings = []
    for (path, line, text), guess in zip(passages, guesses, strict=True):
        if guess and _is_clearly_foreign(text, guess, expected):
            message = f"this passage seems to be in {_name(guess)}, but the docs are in {_name(expected)}"
            findings.append(Finding(path, line, message, f"{path}:language"))
    mostly_foreign = len(findings) > max(len(tree.pages), votes.total() / 2)
    if mostly_foreign and commonest != expected:
        line = line_at(settings_text, max(0, settings_text.find('"language"')))
        message = f"the language is set to {_name(expected)}, but most of the docs seem to be in {_name(commonest)}"
        findings = [Finding(SETTINGS, line, message, "language")]
    return AuditResult(f"the language is {_name(expected)}", tuple(findings))


def _name(code: str) -> str:
    return _NAMES.get(code, repr(code))


def _without_region(code: str) -> str:
    """`pt-BR` becomes `pt`."""
    return re.split("[-_]", code.strip().lower())[0]


def _is_clearly_foreign(passage: str, guess: str, expected: str) -> bool:
    # Japanese may be written in Chinese characters alone.
    if guess == expected or (guess, expected) == ("zh", "ja"):
        return False
    if guess in _LANGUAGE_OF_SCRIPT.values():
        return True
    words = set(_words(passage))
    foreign = words & _common_words()[guess]
    native = words & _common_words()[expected]
    return len(foreign - native) >= max(_FEWEST_COMMON_WORDS, 3 * len(native - foreign), len(words) / 6)


def _likeliest(passage: str) -> str | None:
    """The code of the passage's language, or None if there is too little to go by."""
    words = _words(passage)
    letters = Counter(_script(letter) for letter in passage if letter.isalpha() and not letter.isascii())
    telling_letters = sum(letters[script] for script in _LANGUAGE_OF_SCRIPT)
    ascii_words = sum(word.isascii() for word in words)
    if telling_letters >= max(_FEWEST_WORDS, 2 * ascii_words):
        return next(language for script, language in _LANGUAGE_OF_SCRIPT.items() if letters[script])
    if len(words) < _FEWEST_WORDS:
        return None
    counts = {language: len(common.intersection(words)) for language, common in _common_words().items()}
    best = max(counts, key=lambda language: (counts[language], language == "en"))
    return best if counts[best] >= _FEWEST_COMMON_WORDS else None


def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]


def _words(passage: str) -> list[str]:
    """Single letters, abbreviations and names with digits, dots or slashes belong to no language, and are left out."""
    words = (piece.strip("\"'.,;:!?()«»“”„¿¡") for piece in passage.split())
    return [
        word.lower() for word in words if len(word) > 1 and not word.isupper() and not re.search(r"[\d_./=|-]", word)
    ]


@cache
def _common_words() -> dict[str, set[str]]:
    return {language: stopwordsiso.stopwords(language) for language in sorted(stopwordsiso.langs())}
