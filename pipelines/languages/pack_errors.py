"""Explain common mistakes in a pack, where pydantic's message wouldn't lead to the remedy."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from boxscribe.errors import InputError
from boxscribe.schemas.base import StrictModel

_PATTERN_LISTS = (("people", "categories"), ("tables", "drop_text"), ("sentences", "holes"))


def explain_invalid(values: Mapping[str, Any], pack: type[StrictModel], rule: type[StrictModel], source: object) -> str:
    """A message for a pack that failed validation, or "" if pydantic's is as good."""
    if advice := next(_misplaced_keys(values, pack), None) or next(_wrong_types(values), None):
        return f"{source}: {advice}"
    for number, entry in enumerate(values.get("templates", ()), start=1):
        place = f"{source}, [[templates]] number {number}"
        if isinstance(names := entry.get("names"), str | list) and names:
            place += f" ({(names if isinstance(names, str) else str(names[0])).strip()[:40]!r})"
        try:
            rule.parse(entry, place)
        except InputError as error:
            message = str(error)
            for key, field in rule.model_fields.items():
                if field.examples and re.search(rf"\b{key} = ", str(error)):
                    message += f" Write it like {key} = {json.dumps(field.examples[0], ensure_ascii=False)}."
            return message
    return ""


def _misplaced_keys(values: Mapping[str, Any], model: type[StrictModel]) -> Iterator[str]:
    """Report keys in the wrong section. In TOML, a key that is added at the file's end lands in the last rule."""
    keys_by_section = {"": set(model.model_fields)} | {
        name: set(field.annotation.model_fields)
        for name, field in model.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, StrictModel)
    }
    rules = values.get("templates")
    sections = [("", values), *((name, values.get(name)) for name in keys_by_section if name)]
    sections += [("[templates]", entry) for entry in rules] if isinstance(rules, list) else []
    for section, keys in sections:
        for key in keys if isinstance(keys, dict) else ():
            right = next((name for name, allowed in keys_by_section.items() if key in allowed), None)
            if right is not None and key not in keys_by_section.get(section, ("format",)):
                found = f"under [{section}]" if section else "before every section"
                yield f"'{key}' is {found}. Move it {f'under [{right}]' if right else 'above the first section'}."


def _wrong_types(values: Mapping[str, Any]) -> Iterator[str]:
    if not re.fullmatch(r"[a-z]{2,}(-[a-z0-9]+)*", str(values.get("lang", ""))):
        given = f"lang = {values['lang']!r} is not a language code" if "lang" in values else "'lang' is missing"
        yield f'{given}. Write the wiki\'s code in lower case, above the first section: lang = "nl".'
    rules = values.get("templates", [])
    if not isinstance(rules, list) or not all(isinstance(entry, dict) for entry in rules):
        yield "'templates' holds rules. Open each with [[templates]], in double brackets."
    for section, key in _PATTERN_LISTS:
        if isinstance(keys := values.get(section), dict) and isinstance(keys.get(key), str):
            yield f"{section}.{key} is a list of regular expressions. Put it in square brackets."
