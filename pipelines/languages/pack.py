"""The schema of a language pack: a TOML file with all that the extractor knows about one language."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

import Stemmer
from babel import Locale, UnknownLocaleError
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.pipelines.languages.format_strings import BUILT_IN_FILTERS, Format
from boxscribe.schemas.base import StrictModel, parse_toml, read_text
from boxscribe.schemas.tokenizer import fold
from boxscribe.storage.location import Location

PACK_FORMAT = 1
LANGUAGE_CODE = r"^[a-z]{2,}(-[a-z0-9]+)*$"

_SHIPPED = files("boxscribe.pipelines.languages")
_RULE_KINDS = ("drop", "literal", "argument", "format", "list", "join", "date", "measure", "lookup")
_PATTERN_LISTS = (("people", "categories"), ("tables", "drop_text"), ("sentences", "holes"))


def shipped_languages() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in _SHIPPED.iterdir() if file.name.endswith(".toml"))


def _split_names(value: Any) -> Any:
    return [name.strip() for name in re.split(r"[|\n]", value) if name.strip()] if isinstance(value, str) else value


def _check_regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is not a regular expression ({error})") from None
    return pattern


def _check_stemmer(name: str) -> str:
    if name not in (known := Stemmer.algorithms()):
        raise ValueError(f"Snowball has no stemmer '{name}'. Leave the key out, or use one of {', '.join(known)}")
    return name


def _check_version(version: int) -> int:
    if version > PACK_FORMAT:
        raise ValueError(f"this boxscribe reads packs up to version {PACK_FORMAT}. Upgrade boxscribe")
    return version


def _check_placeholders(date_format: str) -> str:
    if "{" not in date_format:
        raise ValueError("every date would be printed as this very text. Write it like '<{day} ><{month} >{year}'")
    return date_format


Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]
"""A list, or one string with `|` or a line end between names."""
Words = Annotated[tuple[str, ...], BeforeValidator(lambda value: value.split() if isinstance(value, str) else value)]
"""A list, or one string with spaces between words."""
Formats = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Regex = Annotated[str, AfterValidator(_check_regex)]
DropReason = Literal["age", "footnote", "image", "layout", "notice", "pronunciation"]


class Namespaces(StrictModel):
    """Namespace aliases, in addition to the English names and those in the dump's `<siteinfo>`."""

    file: Names = ()
    category: Names = ()
    template: Names = ()


class People(StrictModel):
    """Signals of a biography. Any one is enough, unless the page's infobox is one of `other_infoboxes`."""

    categories: tuple[Regex, ...] = ()
    templates: Names = ()
    fields: Names = ()
    other_infoboxes: Names = ()


class Rewrite(StrictModel):
    """A substitution that mimics how an infobox itself formats some fields, such as spelling out `6.6.1799`."""

    fields: Names
    pattern: Regex
    wikitext: str

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        try:
            re.sub(self.pattern, self.wikitext, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"`wikitext` doesn't fit `pattern` ({error}). Write its groups as \\1, \\2") from None
        return self


class Tables(StrictModel):
    infoboxes: Names = ()
    appendices: Names = ()
    """Table templates that may appear anywhere on the page."""
    drop_fields: Names = ()
    name_fields: Names = ()
    """Fields that only repeat the title: a table needs more than these."""
    drop_text: tuple[Regex, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()


class Sentences(StrictModel):
    stop_words: Words = ()
    abbreviations: Words = ()
    """Abbreviations that never end a sentence."""
    final_abbreviations: Words = ()
    """Abbreviations that end a sentence only before a word that typically opens one."""
    openers: Words = ()
    """Words that typically open a sentence, besides the stop words."""
    ordinal_dot: bool = False
    fillers: Words = ()
    """Words that only introduce a pronunciation or an age, and are removed with it."""
    holes: tuple[Regex, ...] = ()
    writers: Names = ()
    """Templates that write the first sentence, so that the one in the wikitext is the second."""
    bold_name: bool = False
    """Whether to reject a first sentence that has no name in bold."""


class Dates(StrictModel):
    format: Annotated[str, AfterValidator(_check_placeholders)] = "<{day} ><{month} >{year}"
    formats_by_flag: dict[str, str] = {}
    """Formats for date templates in which that argument is set."""
    arguments: dict[Literal["y", "m", "d"], str] = {}
    """The named arguments in which a template may also give a date's parts."""
    first_day: str = "1"
    before_era: str = "-{year}"
    months: dict[str, Annotated[int, Field(ge=1, le=12)]] = {}
    """Spellings of months that CLDR lacks."""


class MeasureUnit(StrictModel):
    name: str
    plural: str
    symbol: str
    size: float = Field(gt=0)
    """The unit's size, in a base unit that all units of its dimension share."""
    to: Words = ()
    """The default target of a conversion. Two units make a mixed measure, such as feet and inches."""
    aliases: Words = ()


class Rule(StrictModel):
    """How some templates are rendered. Exactly one of the keys from `drop` to `lookup` is given."""

    names: Names = ()
    drop: DropReason | None = Field(None, examples=["footnote"])
    literal: str | None = Field(None, examples=["–"])
    argument: Names | None = Field(None, examples=["1"])
    format: Formats | None = Field(None, examples=["{1} ({2})"])
    list: int | None = Field(None, ge=1, examples=[1])
    join: str | None = Field(None, examples=[", "])
    date: Literal["ymd", "dmy", "mdy"] | None = None
    measure: Literal["positional", "named"] | None = None
    lookup: str | None = None
    guessed: bool = False
    """Whether the rule is an unverified guess. Rows that use it are flagged."""

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _RULE_KINDS) != 1:
            raise ValueError(f"the rule for '{' | '.join(self.names)}' needs exactly one of {', '.join(_RULE_KINDS)}")
        if not self.names and not self.lookup:
            raise ValueError("this rule needs `names`")
        return self


class ImportColumns(StrictModel):
    """The columns of an imported table that aren't fields. The pack stores them, so that a run knows them too."""

    text: str
    id: str = ""
    split: str = "split"

    @property
    def keys(self) -> tuple[str, ...]:
        return self.text, self.id, self.split


class Pack(StrictModel):
    version: Annotated[int, AfterValidator(_check_version)] = PACK_FORMAT
    lang: str = Field(pattern=LANGUAGE_CODE)
    stemmer: Annotated[str, AfterValidator(_check_stemmer)] | None = None
    """A Snowball algorithm, by which labels also match inflected forms."""
    namespaces: Namespaces = Namespaces()
    people: People = People()
    tables: Tables = Tables()
    sentences: Sentences = Sentences()
    dates: Dates = Dates()
    ordinals: dict[str, str] = {}
    """The suffix for each of CLDR's ordinal categories."""
    units: dict[str, MeasureUnit] = {}
    mixed_units: dict[str, Words] = {}
    lookups: dict[str, dict[str, str]] = {}
    extracts: dict[str, Regex] = {}
    templates: tuple[Rule, ...] = ()
    columns: ImportColumns | None = None
    _text: str = PrivateAttr("")

    @classmethod
    def load(cls, text: str, source: object) -> Self:
        values = parse_toml(unicodedata.normalize("NFC", text), source)
        try:
            pack = cls.parse(values, source)
        except InputError as error:
            raise InputError(_explain_invalid(values, source) or str(error)) from None
        pack._text = text
        return pack

    @classmethod
    def read(cls, file: Location) -> Self:
        return cls.load(read_text(file), file)

    @classmethod
    def shipped(cls, lang: str) -> Self:
        if lang not in (known := shipped_languages()):
            raise InputError(
                f"There is no language pack for '{lang}', only for {', '.join(known)}. "
                "Draft one with `boxscribe lang init`, and pass it as --pack."
            )
        return cls.load((_SHIPPED / f"{lang}.toml").read_text(encoding="utf-8"), f"the pack for '{lang}'")

    @property
    def text(self) -> str:
        return self._text

    @cached_property
    def stop_words(self) -> frozenset[str]:
        return frozenset(map(fold, self.sentences.stop_words))

    @cached_property
    def locale(self) -> Locale:
        """CLDR's data for the language, or the root locale if CLDR lacks the language."""
        try:
            return Locale.parse(self.lang, sep="-")
        except (UnknownLocaleError, ValueError):
            return Locale("root")

    @model_validator(mode="after")
    def _check_joined_patterns(self) -> Self:
        """The extractor joins each of these lists into one regex, and embeds the categories in a larger one."""
        categories, drop_text = "|".join(self.people.categories), "|".join(self.tables.drop_text)
        for key, joined in (("people.categories", f"(?:{categories})"), ("tables.drop_text", drop_text)):
            try:
                re.compile(joined)
            except re.error as error:
                raise ValueError(f"{key}: {error.msg}. Write flags as (?i:text), and leave groups unnamed") from None
        return self

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        filters = {*BUILT_IN_FILTERS, *self.lookups, *self.extracts}
        formats = [text for rule in self.templates for text in rule.format or ()]
        for text in (*formats, self.dates.format, *self.dates.formats_by_flag.values()):
            for name in Format.parse(text).filters() - filters:
                raise ValueError(f"the format '{text}' uses the unknown filter '{name}'. {suggest(name, filters)}")
        for name in {rule.lookup for rule in self.templates if rule.lookup} - set(self.lookups):
            raise ValueError(f"a rule uses the lookup '{name}'. Add a table [lookups.{name}]")
        targets = [*(unit.to for unit in self.units.values()), *self.mixed_units.values()]
        for name in {target for codes in targets for target in codes} - set(self.units):
            raise ValueError(f"a unit is converted to '{name}'. Add that to [units]")
        return self


def _explain_invalid(values: Mapping[str, Any], source: object) -> str:
    """Explain a common mistake in a pack, where pydantic's message wouldn't lead to the remedy. Otherwise ""."""
    if advice := next(_misplaced_keys(values), None) or next(_wrong_types(values), None):
        return f"{source}: {advice}"
    for number, entry in enumerate(values.get("templates", ()), start=1):
        place = f"{source}, [[templates]] number {number}"
        if isinstance(names := entry.get("names"), str | list) and names:
            place += f" ({(names if isinstance(names, str) else str(names[0])).strip()[:40]!r})"
        try:
            Rule.parse(entry, place)
        except InputError as error:
            message = str(error)
            for key, field in Rule.model_fields.items():
                if field.examples and re.search(rf"\b{key} = ", str(error)):
                    message += f" Write it like {key} = {json.dumps(field.examples[0], ensure_ascii=False)}."
            return message
    return ""


def _misplaced_keys(values: Mapping[str, Any]) -> Iterator[str]:
    """Report keys in the wrong section. In TOML, a key that is added at the file's end lands in the last rule."""
    keys_by_section = {"": set(Pack.model_fields)} | {
        name: set(field.annotation.model_fields)
        for name, field in Pack.model_fields.items()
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
    if not re.fullmatch(LANGUAGE_CODE, str(values.get("lang", ""))):
        given = f"lang = {values['lang']!r} is not a language code" if "lang" in values else "'lang' is missing"
        yield f'{given}. Write the wiki\'s code in lower case, above the first section: lang = "nl".'
    rules = values.get("templates", [])
    if not isinstance(rules, list) or not all(isinstance(entry, dict) for entry in rules):
        yield "'templates' holds rules. Open each with [[templates]], in double brackets."
    for section, key in _PATTERN_LISTS:
        if isinstance(keys := values.get(section), dict) and isinstance(keys.get(key), str):
            yield f"{section}.{key} is a list of regular expressions. Put it in square brackets."
