"""The mistakes that people make in a pack, where the parser's or the validator's words wouldn't lead to the remedy."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from boxscribe.errors import InputError
from boxscribe.schemas.base import StrictModel

_SYNTAX = [
    (re.compile(pattern), advice)
    for pattern, advice in [
        (r"^```", "Delete the lines with backticks."),
        (r"^[^\"'#]*\xa0", "Replace the no-break space with a plain one."),
        (r"=\s*\[?\s*[“”„«‘’]", "Use straight quotes."),
        (r'=?\s*\[?\s*"[^"]*\\[^"\\btnfruU]', "Put text with a backslash in single quotes."),
        (
            r"^\s*\w*[^\W\x00-\x7f][\w ]*=|^\s*\w+ +\w[\w ]*=",
            "Put a key with a space or letters beyond A to Z in quotes.",
        ),
        (r"^\s*\[templates\]", "Open each rule with [[templates]]."),
        (r"=\s*(?:True|False|yes|no)\s*$", "Write true or false."),
        (r"^\s*\w+\s*:", "Write it as key = value."),
        (r"""^\s*\w+\s*=\s*[^\s"'\[\d]""", "Put text in quotes."),
    ]
]
_BY_ERROR = {
    "twice": "A section stands once. Move its keys to the first.",
    "overwrite a value": "A key stands once in a section. A new rule needs its own [[templates]] line.",
    "Unclosed array": "Put a comma after each entry of a list, also at the end of the line before.",
}
_RULE_EXAMPLES = {
    "argument": 'argument = "1"',
    "drop": 'drop = "footnote"',
    "format": 'format = "{1} ({2})"',
    "join": 'join = ", "',
    "list": "list = 1",
    "literal": 'literal = "–"',
}
_PATTERN_LISTS = (("people", "categories"), ("tables", "drop_text"), ("sentences", "holes"))


def explained(
    error: InputError, model: type[StrictModel], rule: type[StrictModel], text: str, source: object
) -> InputError:
    """A better error for a pack that was refused with this one, or the same."""
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as fault:
        return InputError(f"{error} {_syntax_advice(text, str(fault))}".rstrip())
    if advice := next(_misplaced_keys(values, model), None) or next(_wrong_shapes(values), None):
        return InputError(f"{source}: {advice}")
    for number, entry in enumerate(values.get("templates", ()), start=1):
        place = f"{source}, [[templates]] number {number}"
        if isinstance(names := entry.get("names"), str | list) and names:
            place += f" ({(names if isinstance(names, str) else str(names[0])).strip()[:40]!r})"
        try:
            rule.parse(entry, place)
        except InputError as fault:
            examples = [example for key, example in _RULE_EXAMPLES.items() if re.search(rf"\b{key} = ", str(fault))]
            return InputError(" ".join([str(fault), *(f"Write it like {example}." for example in examples)]))
    return error


def _syntax_advice(text: str, fault: str) -> str:
    place = re.search(r"at line (\d+)", fault)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    by_line = (advice for pattern, advice in _SYNTAX if pattern.search(line))
    return next(by_line, None) or next((advice for sign, advice in _BY_ERROR.items() if sign in fault), "")


def _misplaced_keys(values: Mapping[str, Any], model: type[StrictModel]) -> Iterator[str]:
    """TOML gives a key to the section above it, so one that is added at the file's end lands in the last rule."""
    homes = {"": set(model.model_fields)} | {
        name: set(field.annotation.model_fields)
        for name, field in model.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
    }
    rules = values.get("templates")
    sections = [("", values), *((name, values.get(name)) for name in homes if name)]
    sections += [("[templates]", entry) for entry in rules] if isinstance(rules, list) else []
    for section, keys in sections:
        for key in keys if isinstance(keys, dict) else ():
            is_at_home = key in homes.get(section, ("format",))
            if not is_at_home and (home := next((name for name in homes if key in homes[name]), None)) is not None:
                found = f"under [{section}]" if section else "before every section"
                yield f"'{key}' stands {found}. Move it {f'under [{home}]' if home else 'above the first section'}."


def _wrong_shapes(values: Mapping[str, Any]) -> Iterator[str]:
    if not re.fullmatch(r"[a-z]{2,}(-[a-z0-9]+)*", str(values.get("lang", ""))):
        given = f"lang = {values['lang']!r} is no language code" if "lang" in values else "'lang' is missing"
        yield f'{given}. Write the wiki\'s code in lower case, above the first section: lang = "nl".'
    rules = values.get("templates", [])
    if not isinstance(rules, list) or not all(isinstance(entry, dict) for entry in rules):
        yield "'templates' holds rules. Open each with [[templates]], in double brackets."
    for section, key in _PATTERN_LISTS:
        if isinstance(keys := values.get(section), dict) and isinstance(keys.get(key), str):
            yield f"{section}.{key} is a list of regular expressions. Put it in square brackets."
