from boxscribe.pipelines.tabular.json_reader import plain
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints
from boxscribe.pipelines.tabular.text import StandardInput


def records(content, encoding=None, **hints):
    file = StandardInput(content.encode() if isinstance(content, str) else content)
    return [record.value for record in open_records(file, Hints(**hints), encoding)()]


def dicts(content, **options):
    return plain(records(content, **options))
