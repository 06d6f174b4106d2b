"""The report of `lang check`, as people read it in a terminal. Its last part is TOML, to paste as it stands."""

from collections.abc import Iterator

from boxscribe.pipelines.lang_check.report import Advice, PackReport

_WIDTH = 240


def pack_report_text(report: PackReport) -> str:
    parts = [_yield, _rows, _warnings, _rules]
    return "\n\n".join(text for part in parts if (text := "\n".join(part(report))))


def _yield(report: PackReport) -> Iterator[str]:
    pack = f"the {report.pack} pack" if report.pack in ("shipped", "drafted") else report.pack
    templates = f"{report.template_pages:,} template pages"
    yield _plain(f"{'All' if report.is_whole else 'A sample'} of {report.wiki}, with {pack} and {templates}")
    previous = 0
    for step, pages in report.funnel.items():
        yield f"{pages:>9,}  {step.replace('_', ' '):<14}{f'{pages / previous:6.1%}' if previous else ''}".rstrip()
        previous = pages
    for one in report.rejections:
        yield f"{one.pages:>9,}  " + _short(f"rejected as {one.reason}, such as {one.title}: {one.detail}", 120).rstrip(
            ": "
        )
    for flag in report.flags:
        yield f"{flag.rows:>9,}  " + _short(f"flagged {flag.name}, such as {flag.title}", 120)


def _rows(report: PackReport) -> Iterator[str]:
    for row in report.rows:
        yield _plain(f"{row.title} ({', '.join([row.infobox, *row.flags])})")
        yield "  " + _plain(row.sentence)
        yield "  " + _short(" | ".join(f"{key}: {value}" for key, value in row.fields))


def _warnings(report: PackReport) -> Iterator[str]:
    return (_plain(f"Warning: {warning}") for warning in report.warnings)


def _rules(report: PackReport) -> Iterator[str]:
    if report.templates:
        yield "# Rules to paste at the pack's end. Each is a guess, and flags its rows until you delete `guessed`."
    for advice in report.templates:
        yield ""
        yield from (f"# {line}" for line in _comment(advice))
        yield advice.rule.rstrip()


def _comment(advice: Advice) -> Iterator[str]:
    effects = [
        f"Rows won: {advice.rows_won:,}" * bool(advice.rejected_pages),
        f"Pages rejected: {advice.rejected_pages:,}" * bool(advice.rejected_pages),
        f"Rows with a hole in a value: {advice.flagged_rows:,}" * bool(advice.flagged_rows),
        f"It {advice.obstacle}" * bool(advice.obstacle),
    ]
    yield _plain(". ".join(filter(None, effects)) + ".")
    yield _short(f"{advice.title}: {advice.call}")
    yield _short(f"gives: {advice.result or '(nothing)'}")


def _short(text: str, width: int = _WIDTH) -> str:
    return _plain(text if len(text) <= width else text[: width - 1] + "…")


def _plain(text: str) -> str:
    """Nothing in it is a command to the terminal, or the end of a comment."""
    return "".join(" " if character < " " or "\x7f" <= character <= "\x9f" else character for character in text)
