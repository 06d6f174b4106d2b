"""The commands that write and try language packs."""

from typing import Annotated, Literal

from typer import Argument, Option, Typer

from boxscribe import api
from boxscribe.cli.options import AsJson

app = Typer()
lang = Typer(no_args_is_help=True, rich_markup_mode=None, help="Draft and try language packs.")
app.add_typer(lang, name="lang")

Dumps = Annotated[list[str], Argument(metavar="DUMP...", help="MediaWiki XML exports: files, folders, globs or URLs.")]
Language = Annotated[str | None, Option("--lang", metavar="CODE", help="The language, where the dump doesn't say.")]
AllowDamaged = Annotated[bool, Option("--allow-damaged", help="Use the whole pages of a damaged dump.")]


@lang.command()
def init(
    dumps: Dumps,
    out: Annotated[str, Option(metavar="PACK.toml", help="The file to write.")],
    code: Language = None,
    allow_damaged: AllowDamaged = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file, and any edits in it.")] = False,
) -> None:
    """Draft a language pack from a sample of a dump, with the evidence for each entry."""
    from boxscribe.storage.location import Location

    draft = api.draft_pack(dumps, out, lang=code, allow_damaged=allow_damaged, overwrite=overwrite)
    print(f"{Location.of(out)}: {draft}")
    for warning in draft.warnings:
        print(f"  warning: {warning}")


@lang.command()
def check(
    dumps: Dumps,
    pack: Annotated[str | None, Option(metavar="FILE", help="The pack to try. [default: ours, or a draft]")] = None,
    code: Language = None,
    entities: Annotated[Literal["people", "all"], Option(help="Which pages with an infobox to take.")] = "people",
    templates: Annotated[str | None, Option(metavar="DATASET", help="Use the template pages of this build.")] = None,
    allow_damaged: AllowDamaged = False,
    as_json: AsJson = False,
) -> None:
    """Try a language pack on a sample of a dump: its yield, some rows, and the rules that would win more."""
    from boxscribe.cli.display_pack import pack_report_text

    report = api.check_pack(
        dumps, pack=pack, lang=code, entities=entities, allow_damaged=allow_damaged, templates=templates
    )
    print(report.model_dump_json(indent=2) if as_json else pack_report_text(report))
