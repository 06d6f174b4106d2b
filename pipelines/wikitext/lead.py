"""Find an article's lead section, and the paragraphs of prose in it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from boxscribe import sentinels
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.limits import MAX_LEAD_CHARACTERS, check_size
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.renderer import WikiSyntax

_HEADING = re.compile(r"^=[^\n]*=[ \t]*(?:<!--[^\n]*)?$", re.M)
_TABLE_END = re.compile(r"^[ \t]*\|\}", re.M)
_PLACEHOLDER = "\0"
_LAYOUT = re.compile(
    rf"(?:[\s{sentinels.NOTE}]|</?(?:br|div|p|center|span|\w+include|section)\b[^<>]*+>|__\w+?__|}}}})*+", re.I
)
_NON_PROSE_STARTS = (":", "*", "#", ";", "|", "!", "----", "{|")


@dataclass(frozen=True)
class Paragraph:
    wikitext: str
    templates_before: tuple[str, ...]
    """The unknown templates above it: nearly always boxes and banners, but one might write a sentence."""


def lead_section(wikitext: str) -> str:
    """The text before the first real heading (not in a comment, reference or template), after `strip_hidden`."""
    heading = _HEADING.search(wikitext)
    source = wikitext[: heading.start()] if heading else wikitext
    check_size(source, MAX_LEAD_CHARACTERS, "the lead")
    lead = strip_hidden(source)
    heading_is_nested = source.rfind("<!--") > source.rfind("-->") or lead.count("{{") > lead.count("}}")
    if not heading or not heading_is_nested:
        return lead
    text = strip_hidden(wikitext[:MAX_LEAD_CHARACTERS])
    outside = 0
    for span in [*braces.outermost(text), slice(len(text), len(text))]:
        if heading := _HEADING.search(text, outside, span.start):
            return text[: heading.start()]
        outside = span.stop
    return text


def expand_first_sentence(lead: str, syntax: WikiSyntax, expand: Callable[[str], str]) -> str:
    """Expand the template that writes the lead's first sentence, if there is one before the prose."""
    prose = next(paragraphs(lead, syntax), None)
    for span in braces.outermost(lead.partition(prose.wikitext)[0] if prose else lead):
        if lead.startswith("{{", span.start) and (text := expand(lead[span])):
            return f"{lead[: span.start]}\n\n{text}{lead[span.stop :]}"
    return lead


def paragraphs(lead: str, syntax: WikiSyntax, is_box: Callable[[str], bool] = lambda _: False) -> Iterator[Paragraph]:
    """Yield the paragraphs of prose, skipping boxes, banners, pictures, tables, lists and indented notes.

    `is_box` is asked about an unknown template that shares its line with the name in bold.
    """
    lead = lead.replace(_PLACEHOLDER, " ")
    spans = braces.outermost(lead)
    edges = [0, *(edge for span in spans for edge in (span.start, span.stop)), len(lead)]
    skeleton = _PLACEHOLDER.join(lead[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    nested = (lead[span] for span in spans)

    lines: list[str] = []
    unknown: list[str] = []
    open_tables = 0
    table_ends = len(_TABLE_END.findall(skeleton))
    for line in [*skeleton.split("\n"), ""]:
        first, *others = line.split(_PLACEHOLDER)
        pieces = [first, *(piece for text in others for piece in (next(nested), text))]
        if _TABLE_END.match(line):
            table_ends, open_tables = table_ends - 1, max(open_tables - 1, 0)
        elif table_ends > open_tables and line.lstrip(": " + _PLACEHOLDER).startswith("{|"):
            open_tables += 1
        if open_tables or not line.strip() or line.lstrip().startswith(_NON_PROSE_STARTS):
            if lines:
                yield Paragraph("\n".join(lines), tuple(unknown))
            lines = []
        elif lines:
            lines.append("".join(pieces))
        elif start := _prose_start(pieces, syntax, is_box, unknown):
            lines.append(start)


def _prose_start(pieces: list[str], syntax: WikiSyntax, is_box: Callable[[str], bool], unknown: list[str]) -> str:
    """The line from where its prose starts, or "". In `pieces`, text alternates with templates and links."""
    has_prose = not all(_LAYOUT.fullmatch(text) for text in pieces[::2])
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            layout = _LAYOUT.match(piece)
            if layout and (prose := piece[layout.end() :]):
                return "" if prose.startswith(_NON_PROSE_STARTS) else "".join([prose, *pieces[index + 1 :]])
            continue
        if piece.startswith("[["):
            is_prose = not syntax.is_hidden_link(piece[2:])
        else:
            name = syntax.called_name(piece)
            if syntax.knows(name):
                is_prose = syntax.rules.prints(name) and (has_prose or "'''" in piece)
            else:
                precedes_name = any("'''" in text for text in pieces[index + 1 :: 2])
                is_prose = has_prose and "\n" not in piece and not (precedes_name and is_box(piece))
                unknown += [] if is_prose else [name.lower()]
        if is_prose:
            return "".join(pieces[index:])
    return ""
