"""Have several systems' sentences read blind, and count the wrong ones.

    python -m benchmarks.truth.reading sheet data/en out/reading new.jsonl old.jsonl --rows 200
    python -m benchmarks.truth.reading tally out/reading

A system is what `describe --json` prints for the exported split. The reader gets sheet.txt alone, and writes
verdicts.jsonl beside it, with a line such as {"item": "7b", "wrong": false, "says_what": true} for each sentence.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from scipy.stats import binomtest

from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.support.checker import Checker

INSTRUCTIONS = """\
A sentence is WRONG if it contradicts its table or its reference, states something that neither gives, or is garbled
(it repeats itself, breaks off, or is no sentence of the language). What any reader would conclude from the table, such
as "footballer" from a football infobox, is given. To leave something out is not wrong.
A sentence SAYS WHAT its subject is if it names an occupation, an office, a title or the like.
"""


def write_sheet(dataset: Dataset, split: Split, systems: Sequence[Path], count: int, out: Path, seed: int) -> None:
    rows, checker, dice = list(dataset.rows(split)), Checker.of(dataset.pack_text()), random.Random(seed)
    outputs = {file.stem: _read(file) for file in systems}
    sheet, key = [INSTRUCTIONS], []
    for number, at in enumerate(dice.sample(range(len(rows)), count), start=1):
        row = rows[at]
        sheet += [f"## {number} (infobox: {row.infobox})", *(f"  {one.key}: {one.value}" for one in row.fields)]
        sheet.append(f"Reference: {row.sentence}")
        for letter, name in zip("abcdefgh", dice.sample(sorted(outputs), len(outputs)), strict=False):
            output = outputs[name][at]
            checked = checker.check(row.fields, output["tokens"])
            sheet.append(f"{number}{letter}: {output['sentence']}")
            facts = {"confidence": output.get("confidence"), "marked": bool(checked.unsupported or checked.is_garbled)}
            key.append({"item": f"{number}{letter}", "system": name, "id": row.id, **facts})
        sheet.append("")
    out.mkdir(parents=True, exist_ok=True)
    (out / "sheet.txt").write_text("\n".join(sheet), encoding="utf-8")
    (out / "key.jsonl").write_text("".join(json.dumps(line) + "\n" for line in key), encoding="utf-8")


def tally(folder: Path) -> None:
    verdicts = {line["item"]: line for line in _read(folder / "verdicts.jsonl")}
    systems = defaultdict(list)
    for line in _read(folder / "key.jsonl"):
        systems[line["system"]].append(line | verdicts[line["item"]])
    for name, lines in sorted(systems.items()):
        print(f"{name}: wrong: {_share(lines, 'wrong')}; says what the subject is: {_share(lines, 'says_what')}")
        if all(line["confidence"] is not None for line in lines):
            lines.sort(key=lambda line: -line["confidence"])
            for label, half in (("more", lines[: len(lines) // 2]), ("less", lines[len(lines) // 2 :])):
                mean = fmean(line["confidence"] for line in half)
                print(f"  the {label} confident half, at a mean of {mean:.3f}: wrong: {_share(half, 'wrong')}")
        for label, is_wrong in (("wrong", True), ("true", False)):
            if chosen := [line for line in lines if line["wrong"] == is_wrong]:
                print(f"  of the {label} ones, the checker marks {_share(chosen, 'marked')}")


def _share(lines: Sequence[dict[str, Any]], key: str) -> str:
    count = sum(line[key] for line in lines)
    low, high = binomtest(count, len(lines)).proportion_ci(method="wilson")
    return f"{count} of {len(lines)}, {count / len(lines):.1%} ({low:.1%} to {high:.1%})"


def _read(file: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, file.read_bytes().splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    sheet = commands.add_parser("sheet")
    sheet.add_argument("dataset")
    sheet.add_argument("folder", type=Path)
    sheet.add_argument("systems", type=Path, nargs="+")
    sheet.add_argument("--rows", type=int, default=200)
    sheet.add_argument("--split", choices=["valid", "test"], default="test")
    sheet.add_argument("--seed", type=int, default=0)
    commands.add_parser("tally").add_argument("folder", type=Path)
    args = parser.parse_args()
    if args.command == "sheet":
        write_sheet(Dataset.open(args.dataset), args.split, args.systems, args.rows, args.folder, args.seed)
    else:
        tally(args.folder)


if __name__ == "__main__":
    main()
