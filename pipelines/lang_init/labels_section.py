"""Draft a pack's `[labels]`, from the rows that the rest of the draft gives."""

from collections.abc import Sequence

from boxscribe.labels.words import Lexicon
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.label_section import Labels
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import Site
from boxscribe.pipelines.lang_init.articles import Article
from boxscribe.pipelines.lang_init.evidence import values
from boxscribe.pipelines.lang_init.infer.mentions import extract_biographies, find_uses
from boxscribe.pipelines.lang_init.infer.roles import learn_roles
from boxscribe.pipelines.lang_init.infer.word_forms import find_demonyms, find_suffixes
from boxscribe.pipelines.lang_init.toml_writer import Section


def write_labels(section: Section, articles: Sequence[Article], pack: Pack, site: Site) -> None:
    rows, date_finder = extract_biographies(articles, pack, site), DateFinder(pack)
    suffixes = find_suffixes(dict.fromkeys(use.biography for use in find_uses(rows, Lexicon(pack), date_finder)))
    lexicon = Lexicon(pack.model_copy(update={"labels": Labels(suffixes=tuple(values(suffixes)))}))
    roles = learn_roles(list(find_uses(rows, lexicon, date_finder)), lexicon)

    section.note("What each field states, and how a sentence says it. Plans credit a word only to a field of its role.")
    section.list("breaks", roles.breaks, "They start a clause.")
    section.list("suffixes", suffixes, "Two forms of an occupation or a nationality may differ in these.")
    for name, by_role in (("fields", roles.fields.entries), ("cues", roles.cues)):
        lists = section.section(name)
        for role, entries in by_role.items():
            if entries:
                lists.list(role, entries)
    demonyms = section.section("demonyms")
    for country, adjectives in find_demonyms(roles.fields.uses_of("nationality"), lexicon).items():
        demonyms.list(country, adjectives)
