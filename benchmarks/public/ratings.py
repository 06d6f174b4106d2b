"""`rating tally` on WebNLG 2020's public ratings, against pandas and the `krippendorff` package."""

import json
from pathlib import Path

import krippendorff
import pandas as pd

import boxscribe
from benchmarks.public.bench import Bench, markdown


def table(bench: Bench) -> str:
    rows = []
    for lang in ("en", "ru"):
        folder = bench.find("webnlg2020/human", lang)
        tally, ratings = boxscribe.tally_ratings(folder), _read(folder)
        expected = ratings.groupby(["system", "id"]).mean().groupby("system").mean()
        for criterion, means in sorted(tally.means.items()):
            gap = max(abs(means[system].mean - mean) for system, mean in expected[criterion].items())
            by_rater = ratings[criterion].unstack(["system", "id"]).to_numpy()
            alphas = tally.agreement[criterion], krippendorff.alpha(by_rater, level_of_measurement="interval")
            best = max(means, key=lambda system: means[system].mean)
            figures = [f"{best}, {means[best].mean:.2f}", f"{gap:.0e}", *(f"{alpha:.4f}" for alpha in alphas)]
            rows.append([f"{lang}, {len(means)} systems: {criterion}", *figures])
    columns = ["Criterion", "Best mean", "Largest gap to pandas", "Alpha", "Alpha by `krippendorff`"]
    return markdown("WebNLG 2020's ratings", columns, rows)


def _read(folder: Path) -> pd.DataFrame:
    return (
        pd.DataFrame(
            {"system": file.parent.name, "id": output, "worker": worker, **values}
            for file in folder.glob("*/primary.json")
            for output, workers in json.loads(file.read_bytes()).items()
            for worker, values in workers.items()
        )
        .set_index(["system", "id", "worker"])
        .select_dtypes("number")
    )
