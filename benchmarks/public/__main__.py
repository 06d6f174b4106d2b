"""Write the tables of docs/benchmarks.md. The same command resumes."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.public import e2e, published, ratings, significance, webnlg
from benchmarks.public.bench import Bench
from boxscribe.errors import BoxscribeError

TABLES = {
    "published": published.table,
    "significance": significance.table,
    "ratings": ratings.table,
    "e2e": e2e.table,
    "webnlg": webnlg.table,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.public", description=__doc__)
    parser.add_argument("files", type=Path, help="the folder that has e2e, webnlg2017 and webnlg2020")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the datasets, runs and tables")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="these tables, in this order")
    options = parser.parse_args(arguments)
    for name in options.only:
        text = TABLES[name](Bench(options.files, options.out))
        options.out.mkdir(parents=True, exist_ok=True)
        (options.out / f"{name}.md").write_text(text, encoding="utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    try:
        main()
    except BoxscribeError as error:
        print(str(error), file=sys.stderr)
        sys.exit(error.exit_code)
