"""Checks for damaged text. They also work on lower-cased and tokenized text, as published datasets have it."""

import re

import numpy as np

from boxscribe.pipelines.checks.base import ERROR_IF_COMMON, WARNING, row_check
from boxscribe.pipelines.checks.batch import Mask, RowBatch, matches
from boxscribe.pipelines.wikitext.postprocess import MARKUP
from boxscribe.schemas.ragged import Integers
from boxscribe.schemas.writing_systems import DIRECTION_MARKS, FINISHED, FULL_STOPS

_TOKENIZED_MARKUP = r"\[ \[|\] \]|\{ \{|\} \}|< /? ?(?:ref|br|small|span|sup)\b|< ! --|& nbsp ;"
_TAGS_LINKS_ITALICS = r"</[a-z]+\d?>|<[a-z]+ [a-z]+=|<[a-z]+ ?/>|\[https?://|''[\pL\pN](?:[^']*[^\s'])?''"
_MARKUP = f"{MARKUP.pattern}|{_TOKENIZED_MARKUP}|{_TAGS_LINKS_ITALICS}"
_HOLE = r"""\s""[\s,.]|\([\s,;:–-]*\)|\[\s*\]|«\s*»|“\s*”|\(\s*[,;]|[,;]\s*\)|[,;]\s*[,;]|\s,\s*\.(?:\s|$)"""
_HOLE_IN_OTHER_MARKS = r"（[\s、，；]*）|「\s*」|『\s*』|[(（]\s*[、，；،؛]|[、，；،؛]\s*[)）、，；،؛。]"
_STRANDED_MARK = r"\pL [,.](?:[ ,]|$)"
_UNTOKENIZED = r"\pL, |\([\pL\pN]"
_FULL_STOP = rf"""[.!?…{FULL_STOPS}][\s\p{{Pe}}\p{{Pf}}\p{{Pi}}"'{DIRECTION_MARKS}]*$|{FINISHED}"""
# A bracket left open long before the end is the writer's typo, and the sentence is complete.
_OPEN_BRACKET = r"[(（][^()（）]{0,50}$"
# UTF-8 read as Windows-1252 or Latin-1: a lead byte, and then continuation bytes.
_SIGN = r"[\x{a1}-\x{aa}\x{ac}-\x{ba}\x{bc}-\x{bf}€‚ƒ„†‡ˆ‰Š‹ŒŽ•˜™š›œžŸ]"
_BYTE = rf"(?:{_SIGN}|[\x{{a0}}«»…‘’“”–—])"
_MOJIBAKE = rf"[ÂÃ]{_BYTE}|[ÄÅ]{_SIGN}|ã[¡-©¬-º¼]|â€|(?:[Î-Û]{_BYTE}){{2}}|(?:[à-í]{_BYTE}{{2}}){{2}}"
_UNDECODED = r"[\x{fffd}\x00-\x08\x0e-\x1f\x{80}-\x{9f}]|\\u[0-9a-fA-F]{4}|\\x[89a-f][0-9a-f]"
_JUNK_KEY = (
    r"^[^\pL\pN%#№$€£]+$|^\d\d?$|^unnamed:?_\d+$|^[^(]*\)|\([^)]*$|^[^\[]*\]|\[[^\]]*$"
    r"|\[\[|[{}|=]|<[\pL/!]|''|://|&\w+;|(?:[^_]+_){12}|.{100}"
)

_FIX_PACK = "Drop these rows, or teach the language pack the templates that they use."


@row_check(ERROR_IF_COMMON, meaning="A value in the table holds wiki markup or HTML.", remedy=_FIX_PACK)
def markup_in_table(batch: RowBatch) -> Integers:
    return batch.fields.sum(matches(batch.values, _MARKUP))


@row_check(ERROR_IF_COMMON, meaning="The sentence holds wiki markup or HTML.", remedy=_FIX_PACK)
def markup_in_sentence(batch: RowBatch) -> Mask:
    return matches(batch.sentences, _MARKUP)


@row_check(
    ERROR_IF_COMMON,
    meaning="Words have dropped out of the sentence, as in 'né le à', '( ; born' or empty brackets.",
    remedy=_FIX_PACK,
    of_first_sentences=True,
)
def hole_in_sentence(batch: RowBatch) -> Mask:
    holes = matches(batch.sentences, f"{_HOLE}|{_HOLE_IN_OTHER_MARKS}")
    # In tokenized text a space precedes every punctuation mark, and in any text an ellipsis may be spaced.
    is_stranded = matches(batch.sentences, _STRANDED_MARK) & ~matches(batch.sentences, r"\. \. \.")
    holes |= is_stranded & matches(batch.rows["sentence"], _UNTOKENIZED)
    sentences = batch.sentences.to_pylist()
    for pattern in map(re.compile, batch.pack.sentences.holes if batch.pack else ()):
        holes |= np.fromiter((pattern.search(sentence) is not None for sentence in sentences), np.bool_)
    return holes


@row_check(
    ERROR_IF_COMMON,
    meaning="The sentence stops without a full stop, inside brackets, or at an abbreviation such as 'Dr.'.",
    remedy="Drop these rows, or correct the language pack's abbreviations.",
    of_first_sentences=True,
)
def cut_off_sentence(batch: RowBatch) -> Mask:
    cut_off = ~matches(batch.sentences, _FULL_STOP) | matches(batch.sentences, _OPEN_BRACKET)
    if batch.pack and batch.pack.sentences.abbreviations:
        never_last = "|".join(re.escape(word.rstrip(".")) for word in batch.pack.sentences.abbreviations)
        cut_off |= matches(batch.sentences, rf" (?:{never_last}) ?\.$")
    return cut_off


@row_check(
    ERROR_IF_COMMON,
    meaning="The sentence or a value was decoded wrongly, as in 'Ã©' for 'é', or holds control characters.",
    remedy="Make the dataset again from the original bytes, read in their true encoding.",
)
def broken_encoding(batch: RowBatch) -> Integers:
    broken = f"{_MOJIBAKE}|{_UNDECODED}"
    return matches(batch.sentences, broken) + batch.fields.sum(matches(batch.values, broken))


@row_check(
    ERROR_IF_COMMON,
    meaning="A field's name is debris, such as a lone bracket, markup, a column's number or running text.",
    remedy="Drop these rows, or rename or drop the field in the source or the language pack.",
)
def junk_field_name(batch: RowBatch) -> Integers:
    return batch.fields.sum(matches(batch.field_keys, _JUNK_KEY))


@row_check(
    WARNING,
    meaning="The sentence rests on a guessed rule for a template, so its text may be wrong.",
    remedy="Drop these rows, or compare the pack's rules with the wiki and remove their `guessed = true`.",
)
def guessed_sentence(batch: RowBatch) -> Integers:
    return batch.flags.sum(matches(batch.flags.value_N, "^guessed_sentence$"))
