"""The name of an item's branch on the forge, from the owner's template."""

import re
import unicodedata

PLACEHOLDERS = ("item", "slug", "issue")
_LONGEST_SLUG = 40


def checked(template: str) -> str:
    rest = re.sub(r"\{(" + "|".join(PLACEHOLDERS) + r")\}", "x", template)
    if "{" in rest or "}" in rest:
        raise ValueError("it can hold only {item}, {slug} and {issue}")
    if rest == template:
        raise ValueError('it needs {item}, {slug} or {issue}, as in "feature/{issue}-{slug}"')
    if not re.fullmatch(r"\w[\w.+/#@=,-]*", rest) or re.search(r"\.\.|//|/\.|\.lock(?:/|$)|[./]$", rest):
        raise ValueError("it does not give a name that git allows for a branch")
    return template


def named(template: str, item: str, title: str, issue: str) -> str:
    """Fills in the template. An empty placeholder is removed together with one separator beside it."""
    values = {
        "item": item,
        "slug": slug(title),
        "issue": re.sub(r"[^\w-]+", "-", issue, flags=re.ASCII).strip("-"),
    }
    used = [name for name in values if f"{{{name}}}" in template]
    # The fixed part alone, such as `feature`, would be in the way of all the team's branches below it.
    if used and not any(values[name] for name in used):
        values[used[0]] = f"item-{item}"
    for name, value in values.items():
        if value:
            template = template.replace(f"{{{name}}}", value)
            continue
        mark = "#?" + re.escape(f"{{{name}}}")
        for with_a_neighbour in (rf"{mark}[-_.]", rf"(?:^|(?<=/)){mark}/", rf"[-_./]?{mark}"):
            template = re.sub(with_a_neighbour, "", template)
    return template


def slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title.casefold()).encode("ascii", "ignore").decode()
    words = "-".join(re.findall(r"[a-z0-9]+", plain))
    if len(words) <= _LONGEST_SLUG:
        return words
    whole_words = words[: _LONGEST_SLUG + 1].rsplit("-", 1)[0]
    return whole_words[:_LONGEST_SLUG]
