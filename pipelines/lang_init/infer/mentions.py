"""Extract sampled biographies with the draft so far, and find where each sentence repeats each field."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from boxscribe.labels.field_roles import key_pattern
from boxscribe.labels.runs import shared_dates, shared_words
from boxscribe.labels.texts import Sentence, Value
from boxscribe.labels.words import Lexicon
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import ARTICLE_NAMESPACE, Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.lang_init.articles import Article
from boxscribe.schemas.rows import Row
from boxscribe.schemas.tokenizer import tokenize

_MAX_BIOGRAPHIES = 1500


@dataclass(frozen=True, eq=False)
class Biography:
    """A sentence and its table. `title` holds the tokens of the sentence that repeat the page's title."""

    sentence: Sentence
    values: Sequence[Value]
    title: Sequence[int]


@dataclass(frozen=True)
class Use:
    """A field in one biography. `said` holds the tokens of the sentence that repeat it. Fields don't compete."""

    key: str
    value: Value
    biography: Biography
    said: Sequence[int]

    @property
    def tokens(self) -> Sequence[str]:
        """The sentence's tokens."""
        return self.biography.sentence.tokens


def extract_biographies(articles: Iterable[Article], pack: Pack, site: Site) -> list[Row]:
    extractor = Extractor(pack, site)
    excerpts = [excerpt for article in articles if not (excerpt := extractor.excerpt(_page(article))).outcome]
    outcomes = map(extractor.complete, excerpts[:: len(excerpts) // _MAX_BIOGRAPHIES + 1])
    return [outcome.example for outcome in outcomes if outcome.example]


def find_uses(rows: Iterable[Row], lexicon: Lexicon, date_finder: DateFinder) -> Iterator[Use]:
    """Yield each field of each row, but for the title."""
    for row in rows:
        sentence = Sentence(tokenize(row.sentence), lexicon, date_finder)
        values = [Value(number, field, None, lexicon) for number, field in enumerate(row.fields)]
        biography = Biography(sentence, values, _said(values[0], sentence, date_finder))
        for field, value in zip(row.fields[1:], values[1:], strict=True):
            yield Use(key_pattern(field.key), value, biography, _said(value, sentence, date_finder))


def years_in(tokens: Iterable[str]) -> list[int]:
    return [int(token) for token in tokens if token.isdecimal() and len(token) == 4]


def _page(article: Article) -> Page:
    blocks = [call.wikitext for call in article.infoboxes]
    foot = [*(call.wikitext for call in article.footers), *(f"[[Category:{name}]]" for name in article.categories)]
    text = "\n\n".join([*blocks, *article.paragraphs[:1], *foot])
    return Page(page_id=0, revision_id=0, revised=None, title=article.title, namespace=ARTICLE_NAMESPACE, text=text)


def _said(value: Value, sentence: Sentence, date_finder: DateFinder) -> list[int]:
    """The tokens of the longest run, and of equals the first. It needs a year, or most of its phrase's words."""
    found: list[list[int]] = []
    for run in (*shared_dates(value, sentence, date_finder), *shared_words(value, sentence, lambda _: False)):
        words = [word for _, at, _ in run.pairs if (word := sentence.words[at]).is_specific]
        is_most = 2 * len(run.pairs) > value.phrase_of.count(value.phrase_of[run.pairs[0].in_value])
        if years_in(word.text for word in words) or (is_most and not all(word.is_number for word in words)):
            found.append(sorted({sentence.token_of[at] for _, at, _ in run.pairs}))
    return min(found, key=lambda tokens: (-len(tokens), tokens), default=[])
