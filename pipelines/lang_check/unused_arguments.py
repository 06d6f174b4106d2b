"""List the arguments that the pack's rules left unused, so that its author can work down from the commonest."""

from collections import defaultdict
from contextlib import suppress

from boxscribe.pipelines.lang_check.extraction import PageResult, SampleExtraction
from boxscribe.pipelines.lang_check.report import UnusedArgument
from boxscribe.pipelines.wikitext.limits import LimitExceededError
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax
from boxscribe.sentinels import as_written


def unused_arguments(extraction: SampleExtraction) -> list[UnusedArgument]:
    flagged: dict[str, list[PageResult]] = defaultdict(list)
    for page in extraction.pages:
        for name in page.outcome.templates.unused_arguments:
            flagged[name].append(page)
    found = []
    for name, pages in sorted(flagged.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        template, _, argument = name.partition("|")
        title, call = pages[0].excerpt.page.title, _example(pages[0], name, extraction.syntax)
        found.append(UnusedArgument(template=template, argument=argument, rows=len(pages), title=title, call=call))
    return found


def _example(page: PageResult, name: str, syntax: WikiSyntax) -> str:
    """The page's first call that leaves this argument unused. "" if it is made by a template's page or a rewrite."""
    renderer = Renderer(syntax, page.excerpt.page.title)
    for call in page.calls(name.partition("|")[0], syntax):
        with suppress(LimitExceededError):
            if name in renderer.template_log.dropped_in(renderer.render(call)):
                return as_written(call)
    return ""
