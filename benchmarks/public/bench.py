"""The published files, and the datasets and runs that are made from them, each only once."""

import tarfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boxscribe
from boxscribe import ComparisonReport, Dataset, InputError, Run

_SOURCES = {
    "e2e": ("e2e", "e2e", "en"),
    "webnlg2017": ("webnlg", "webnlg2017/data", "en"),
    "webnlg2020-en": ("webnlg", "webnlg2020/en", "en"),
    "webnlg2020-ru": ("webnlg", "webnlg2020/ru", "ru"),
}
"""Each dataset's format, folder and language."""


@dataclass(frozen=True)
class Bench:
    files: Path
    out: Path

    def folder(self, name: str) -> Path:
        """A folder of published files. One that is packed as NAME.tar.gz is unpacked below `out`."""
        given, packed, unpacked = self.files / name, self.files / f"{name}.tar.gz", self.out / "files" / name
        if given.is_dir():
            return given
        if not packed.is_file():
            raise InputError(f"{self.files} has neither {name} nor {name}.tar.gz. docs/benchmarks.md lists the files.")
        if not unpacked.is_dir():
            with tarfile.open(packed) as archive:
                archive.extractall(partial := unpacked.with_suffix(".partial"), filter="data")
            partial.rename(unpacked)
        return unpacked

    def find(self, folder: str, path: str) -> Path:
        """The file or folder whose path ends so."""
        if not (found := min(self.folder(folder).rglob(path), default=None)):
            raise InputError(f"{self.folder(folder)} lacks {path}. Get a complete copy.")
        return found

    def dataset(self, name: str) -> Dataset:
        form, folder, lang = _SOURCES[name]
        return self.checked(boxscribe.import_dataset(form, self.folder(folder), self.out / name, lang=lang))

    @staticmethod
    def checked(dataset: Dataset) -> Dataset:
        if not dataset.verdict():
            boxscribe.check(dataset)
        dataset.require_passed()
        return dataset

    def run(self, name: str, dataset: Dataset, model: str, settings: Mapping[str, Any]) -> Run:
        return boxscribe.train(dataset, self.out / "runs" / name, model=model, settings=settings)


def markdown(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], note: str = "") -> str:
    lines = [columns, ["---", *["---:"] * (len(columns) - 1)], *rows]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join(filter(None, [f"### {title}", table, note])) + "\n"


def verdicts(report: ComparisonReport, names: Sequence[str], ours: Collection[str]) -> str:
    """What `compare` says of the official BLEU of our systems against the others. `names` stand for the report's."""
    name_of, lines = dict(zip(report.systems, names, strict=True)), []
    for one in report.differences:
        first, second = name_of[one.first], name_of[one.second]
        if one.metric == "official_bleu" and second in ours:
            verdict = "significant" if one.significant else "not significant"
            lines.append(f"- {second} less {first}: {-one.difference:+.2f}, {verdict} (p = {one.adjusted_p_value:.3f})")
    return "\n".join(lines)
