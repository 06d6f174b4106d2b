"""The lead section, and the paragraphs of prose in it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.limits import MAX_LEAD_CHARACTERS, require_size
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.renderer import WikiSyntax

_HEADING = re.compile(r"^=[^\n]*=[ \t]*(?:<!--[^\n]*)?$", re.M)
_TABLE_END = re.compile(r"^[ \t]*\|\}", re.M)
_SLOT = "\0"
_LAYOUT = re.compile(
    rf"(?:[\s{marks.NOTE}]|</?(?:br|div|p|center|span|\w+include|section)\b[^<>]*+>|__\w+?__|}}}})*+", re.I
)
_NO_PROSE = (":", "*", "#", ";", "|", "!", "----", "{|")


@dataclass(frozen=True)
class Paragraph:
    wikitext: str
    after: tuple[str, ...]
    """The unknown templates that stand before it. Nearly always boxes and banners, but one could write a sentence."""


def lead_of(wikitext: str) -> str:
    """All before the first heading that stands in no comment, reference or template. It comes without the first two."""
    heading = _HEADING.search(wikitext)
    source = wikitext[: heading.start()] if heading else wikitext
    require_size(source, MAX_LEAD_CHARACTERS, "the lead")
    lead = strip_hidden(source)
    cut_inside = source.rfind("<!--") > source.rfind("-->") or lead.count("{{") > lead.count("}}")
    if not heading or not cut_inside:
        return lead
    text = strip_hidden(wikitext[:MAX_LEAD_CHARACTERS])
    outside = 0
    for span in [*braces.outermost(text), braces.Span(len(text), len(text))]:
        if heading := _HEADING.search(text, outside, span.start):
            return text[: heading.start()]
        outside = span.end
    return text


def with_opening(lead: str, dialect: WikiSyntax, opening: Callable[[str], str]) -> str:
    """The lead, with the template that writes its first sentence written out, if one stands before its prose."""
    prose = next(paragraphs(lead, dialect), None)
    for span in braces.outermost(lead.partition(prose.wikitext)[0] if prose else lead):
        if lead.startswith("{{", span.start) and (text := opening(lead[span.start : span.end])):
            return f"{lead[: span.start]}\n\n{text}{lead[span.end :]}"
    return lead


def paragraphs(lead: str, dialect: WikiSyntax, is_box: Callable[[str], bool] = lambda _: False) -> Iterator[Paragraph]:
    """The paragraphs of prose: no boxes, banners, pictures, tables, lists or indented notes.

    `is_box` is asked about an unknown template that shares its line with the name in bold.
    """
    lead = lead.replace(_SLOT, " ")
    spans = braces.outermost(lead)
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(lead)]
    skeleton = _SLOT.join(lead[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    nested = (lead[span.start : span.end] for span in spans)

    lines: list[str] = []
    unknown: list[str] = []
    open_tables = 0
    closings = len(_TABLE_END.findall(skeleton))
    for line in [*skeleton.split("\n"), ""]:
        first, *others = line.split(_SLOT)
        pieces = [first, *(piece for text in others for piece in (next(nested), text))]
        if _TABLE_END.match(line):
            closings, open_tables = closings - 1, max(open_tables - 1, 0)
        elif closings > open_tables and line.lstrip(": " + _SLOT).startswith("{|"):
            open_tables += 1
        if open_tables or not line.strip() or line.lstrip().startswith(_NO_PROSE):
            if lines:
                yield Paragraph("\n".join(lines), tuple(unknown))
            lines = []
        elif lines:
            lines.append("".join(pieces))
        elif opening := _opening(pieces, dialect, is_box, unknown):
            lines.append(opening)


def _opening(pieces: list[str], dialect: WikiSyntax, is_box: Callable[[str], bool], unknown: list[str]) -> str:
    """A line from where its prose starts, if it has any. `pieces` alternate: text, a template or link, text."""
    has_prose = not all(_LAYOUT.fullmatch(text) for text in pieces[::2])
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            layout = _LAYOUT.match(piece)
            if layout and (prose := piece[layout.end() :]):
                return "" if prose.startswith(_NO_PROSE) else "".join([prose, *pieces[index + 1 :]])
            continue
        if piece.startswith("[["):
            is_prose = not dialect.is_hidden_link(piece[2:])
        else:
            name = dialect.template_name(piece[2:-2].partition("|")[0])
            if dialect.knows(name):
                is_prose = dialect.rules.prints(name) and (has_prose or "'''" in piece)
            else:
                precedes_name = any("'''" in text for text in pieces[index + 1 :: 2])
                is_prose = has_prose and "\n" not in piece and not (precedes_name and is_box(piece))
                unknown += [] if is_prose else [name.lower()]
        if is_prose:
            return "".join(pieces[index:])
    return ""
