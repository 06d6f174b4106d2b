"""The sizes and schedule that all systems share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from benchmarks.papers.tasks import FREQUENCY, Training
from boxscribe.training.config import resolve_settings
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.models import MODELS

_SHARED = {
    "word_size": 64, "key_size": 32, "position_size": 8, "place_size": 16, "attention_size": 32, "dropout": 0.1,
    "sentence_words": 2000, "table_words": 1000, "min_count": 4,
    "max_fields": 50, "max_field_tokens": 20, "max_table_tokens": 100, "max_target_tokens": 50,
    "schedule": "cosine", "weight_decay": 0.1, "max_gradient_norm": 1.0,
    "beam_size": 1, "length_penalty": 1, "length_reward": 0, "max_output_tokens": 50,
    "trim_targets": False, "verify": "off",  # The papers' models learn whole sentences, and are scored by BLEU.
}  # fmt: skip
_BY_TASK: Mapping[str, Mapping[str, Any]] = {
    "sentence": {"encoder_size": 32, "decoder_size": 96, "hidden_size": 128, "batch_size": 16, "learning_rate": 1e-2},
    "plan": {"word_size": 32, "hidden_size": 64, "layers": 2, "heads": 4, "batch_size": 16, "learning_rate": 5e-3},
}
_ADDITIONS = ("copying", "traits", "word_dropout", "block_repeats", "pointer_hints", "selection_threshold")

BOX_SCORES = {
    "entity_hints": True, "min_count": 1, "layers": 1, "heads": 2, "attention_size": 16, "batch_size": 4,
    "max_fields": 700, "max_table_tokens": 700, "max_target_tokens": 80, "max_output_tokens": 80,
}  # fmt: skip


@dataclass(frozen=True)
class Scale:
    """Limits on rows, by dataset."""

    epochs: int
    train: Mapping[str, int]
    valid: Mapping[str, int]
    scored: Mapping[str, int]
    tuning: tuple[int, int] = (100, 300)

    def rows(self, dataset: str) -> RowFilter:
        return RowFilter(max_rows={"train": self.train[dataset], "valid": self.valid[dataset]})

    def system(self, name: str, dataset: str, model: str, **changes: Any) -> Training:
        """The `cpu` preset, made smaller. A size applies to whichever models have it."""
        settings = {"epochs": self.epochs, "patience": self.epochs}
        if model != FREQUENCY:
            known = resolve_settings(model).flat()
            wanted = {**_SHARED, **_BY_TASK[MODELS[model].task], **changes}
            settings |= {key: value for key, value in wanted.items() if key in known}
        return Training(f"{dataset}-{name}", dataset, self.rows(dataset), model, settings)

    def published(self, name: str, model: str, **changes: Any) -> Training:
        """On English, and without what we have added to the model."""
        paper = resolve_settings(model, "paper").flat()
        return self.system(name, "en", model, **{key: paper[key] for key in _ADDITIONS if key in paper} | changes)


SCALES = {
    "tiny": Scale(
        epochs=1,
        train={"en": 32, "fr": 32, "de": 32, "rotowire": 8},
        valid={"en": 4, "fr": 4, "de": 4, "rotowire": 2},
        scored={"en": 8, "fr": 8, "de": 8, "rotowire": 4},
        tuning=(4, 12),
    ),
    "small": Scale(
        epochs=5,
        train={"en": 4000, "fr": 4000, "de": 4000, "rotowire": 600},
        valid={"en": 192, "fr": 192, "de": 192, "rotowire": 24},
        scored={"en": 1000, "fr": 1000, "de": 1000, "rotowire": 150},
    ),
}
