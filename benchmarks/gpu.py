"""Time the training step on a GPU, or else on the CPU. Needs only PyTorch, numpy and pyarrow. Prints Markdown.

The tables are random, with about the lengths of real ones. On a GPU, a step that makes the host wait is an error.
"""

import argparse
import dataclasses
import time
from collections.abc import Sequence

import numpy as np
import torch

from boxscribe.schemas.rows import Field, Mention, Table
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.encoding import EncodedRow, RowEncoder
from boxscribe.training.data.loader import LocalBatch
from boxscribe.training.data.truncation import Limits
from boxscribe.training.data.vocabulary import Vocabulary
from boxscribe.training.models import MODELS
from boxscribe.training.models.base import Model
from boxscribe.training.optim.devices import Precision, prefetch
from boxscribe.training.optim.gpus import prepare_cuda
from boxscribe.training.optim.step import Optimization, backpropagate, make_optimizer, update
from boxscribe.training.presets import read_preset

_DISTINCT_ROWS = 512
WORDS = [f"w{number}" for number in range(20_000)]
KEYS = [f"k{number}_" for number in range(1_000)]
VOCABULARY = Vocabulary(["en"], KEYS, WORDS, output_size=len(WORDS), repeatable=400, capitals={})


def random_row(random: np.random.Generator) -> EncodedRow:
    def words(count: int) -> list[str]:
        return [WORDS[number] for number in random.integers(2, len(WORDS), count)]

    fields = [Field(KEYS[key], "", words(random.integers(1, 7).item())) for key in random.integers(2, len(KEYS), 20)]
    plan = [Mention(field=field, token=0, position=field, match="exact") for field in range(10)]
    sentence = [field.tokens[0] for field in fields[:10]] + words(random.integers(15, 20).item())
    return RowEncoder(VOCABULARY, Limits()).encode_one(Table("en", fields), sentence, plan)


def make_model(name: str, preset: str) -> Model:
    kind = MODELS[name]
    known = {field.name for field in dataclasses.fields(kind.config_type)}
    config = kind.config_type(
        **{key: value for key, value in read_preset(preset, name, kind.task, known).items() if key in known}
    )
    return kind(config, VOCABULARY.sizes)


def rows_per_second(
    model: Model, local_batches: Sequence[LocalBatch], device: torch.device, precision: Precision
) -> float:
    optimizer = make_optimizer(model.to(device), Optimization())

    def train() -> float:
        start = time.perf_counter()
        for local_batch in prefetch(local_batches, device):
            backpropagate(model, local_batch, device, precision)
            update(model, optimizer, rate=1e-4, max_gradient_norm=1.0)
        return start

    train()  # Warms up, and compiles.
    if device.type == "cuda":
        torch.cuda.synchronize()
        torch.cuda.set_sync_debug_mode("error")
    start = train()
    if device.type == "cuda":
        torch.cuda.set_sync_debug_mode("default")
        torch.cuda.synchronize()
    return sum(len(local_batch.batch.lang_B) for local_batch in local_batches) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--preset", choices=["tiny", "cpu", "gpu", "paper"], default="gpu")
    parser.add_argument("--batch-size", type=int, default=2048)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    prepare_cuda()
    random = np.random.default_rng(0)
    rows = [random_row(random) for _ in range(_DISTINCT_ROWS)]
    picks = (random.integers(len(rows), size=arguments.batch_size) for _ in range(arguments.steps))
    local_batches = [LocalBatch(Batch.of([rows[index] for index in indices])) for indices in picks]
    print(f"{torch.cuda.get_device_name() if device.type == 'cuda' else 'CPU'}, PyTorch {torch.__version__}\n")
    print("| Model | Rows/s, float32 | Rows/s, bfloat16 |\n|---|--:|--:|")
    precisions: list[Precision] = ["float32", "bfloat16"]
    for name in arguments.models:
        cells = []
        for precision in precisions:
            model = make_model(name, arguments.preset)
            if arguments.compile:
                model.compile_parts()
            cells.append(f"{rows_per_second(model, local_batches, device, precision):,.0f}")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
