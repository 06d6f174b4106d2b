"""The scores that `score` gives published outputs, beside those that the challenges published."""

import boxscribe
from benchmarks.public.bench import Bench, markdown

_SYSTEMS = (
    ("e2e", "TGen", "e2e/system_outputs", "tgen.tsv", 65.93),
    ("e2e", "Slug", "e2e/system_outputs", "slug.tsv", 66.19),
    ("webnlg2017", "Baseline", "webnlg2017/submissions", "baseline_sorted.txt", 33.24),
    ("webnlg2017", "Melbourne", "webnlg2017/submissions", "melbourne/final_result.txt", 45.13),
    ("webnlg2020-en", "Amazon AI", "webnlg2020/submissions", "Amazon_AI_(Shanghai)/primary.en", 53.98),
    ("webnlg2020-ru", "cuni-ufal", "webnlg2020/submissions", "cuni-ufal/primary.ru", 52.93),
)


def table(bench: Bench) -> str:
    rows = []
    for dataset, system, folder, file, published in _SYSTEMS:
        score = boxscribe.score(bench.find(folder, file), bench.dataset(dataset)).scores["official_bleu"]
        rows.append([f"`{dataset}`: {system}", f"{score:.3f}", f"{published:.2f}"])
    return markdown("Published outputs", ["System", "`official_bleu`", "Published"], rows)
