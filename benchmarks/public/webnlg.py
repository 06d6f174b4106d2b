"""t5-small and `bifocal` on WebNLG 2017, beside the challenge's baseline, its winner, and a fully trained t5-small."""

import boxscribe
from benchmarks.public.bench import Bench, markdown, verdicts

# The presets suit first sentences. These texts are longer, may repeat a name, and say their whole table.
_WHOLE_TEXTS = {
    "max_field_tokens": 40,
    "max_table_tokens": 160,
    "max_target_tokens": 80,
    "max_output_tokens": 80,
    "block_repeats": False,
    "trim_targets": False,
    "verify": "off",
    "checkpoint_steps": 200,
}
MODELS = {
    "t5-small": (
        "hf:google-t5/t5-small",
        _WHOLE_TEXTS | {"epochs": 1, "batch_size": 16, "learning_rate": 1e-3, "precision": "bfloat16"},
    ),
    "bifocal": ("bifocal", _WHOLE_TEXTS | {"epochs": 8, "batch_size": 64, "length_penalty": 1.0, "length_reward": 0.0}),
}
_PUBLISHED = {
    "Baseline": ("webnlg2017/submissions", "baseline_sorted.txt"),
    "Melbourne": ("webnlg2017/submissions", "melbourne/final_result.txt"),
    "t5-small of Ribeiro et al.": ("webnlg2017/ribeiro2021", "webnlg-all-t5-small.txt"),
}


def table(bench: Bench) -> str:
    dataset = bench.dataset("webnlg2017")
    runs = {f"`{name}`": bench.run(f"webnlg2017-{name}", dataset, *model) for name, model in MODELS.items()}
    systems = {name: bench.find(*place) for name, place in _PUBLISHED.items()} | runs
    report = boxscribe.compare(dataset, list(systems.values()), out=bench.out / "webnlg.html", overwrite=True)
    rows = []
    for name, evaluation in zip(systems, report.systems.values(), strict=True):
        parts = [(evaluation.by_subset or {})[subset].scores for subset in ("seen", "unseen")]
        bleu = [f"{scores['official_bleu']:.2f}" for scores in (evaluation.scores, *parts)]
        rows.append([name, *bleu, f"{evaluation.unsupported_sentences:.1f}%"])
    columns = ["System", "All", "Seen", "Unseen", "Unsupported"]
    return markdown("WebNLG 2017", columns, rows, verdicts(report, list(systems), ours=runs))
