"""Time JoeyNMT's training step. `training_speed` runs this file in JoeyNMT's own environment.

It reads a job as JSON. Then, for each line on its input, it trains on the job's next batch and prints the seconds.
The step is that of JoeyNMT's `TrainManager`, without its data loading, logging and validation.
"""

import itertools
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from joeynmt.batch import Batch
from joeynmt.model import build_model
from joeynmt.vocabulary import Vocabulary
from torch.nn.utils.rnn import pad_sequence

UNKNOWN, PAD, START, END = range(4)
SPECIAL_TOKENS = SimpleNamespace(
    unk_token="<unk>", pad_token="<pad>", bos_token="<s>", eos_token="</s>", sep_token=None, lang_tags=[],
    unk_id=UNKNOWN, pad_id=PAD, bos_id=START, eos_id=END,
)  # fmt: skip


def make_model(job: dict[str, Any]) -> Any:
    shared = {"type": "recurrent", "rnn_type": "gru", "num_layers": 1, "dropout": job["dropout"]}
    config = {
        "tied_softmax": True,
        "encoder": {
            **shared,
            "embeddings": {"embedding_dim": job["word_size"]},
            "hidden_size": job["encoder_size"],
            "bidirectional": True,
        },
        "decoder": {
            **shared,
            "embeddings": {"embedding_dim": job["word_size"]},
            "hidden_size": job["decoder_size"],
            "hidden_dropout": job["dropout"],
            "attention": "bahdanau",
            "input_feeding": True,
        },
    }
    sizes = job["source_words"], job["target_words"]
    source, target = (Vocabulary(list(map(str, range(size))), SPECIAL_TOKENS) for size in sizes)
    model = build_model(config, source, target)
    model.loss_function = ("crossentropy", 0.0)
    return model.train()


def make_batch(tables: list[list[int]], sentences: list[list[int]]) -> Any:
    source = [torch.tensor(words) + END + 1 for words in tables]
    target = [torch.tensor([START, *(word + END + 1 for word in words), END]) for words in sentences]
    source_BW, target_BT = (pad_sequence(rows, batch_first=True, padding_value=PAD) for rows in (source, target))
    lengths, indices = torch.tensor(list(map(len, tables))), torch.arange(len(tables))
    batch = Batch(source_BW, lengths, None, target_BT, None, indices, torch.device("cpu"), PAD, END)
    batch.sort_by_src_length()
    return batch


def main() -> None:
    torch.set_num_threads(1)
    job = json.loads(Path(sys.argv[1]).read_text())
    model, batches = make_model(job), [make_batch(*batch) for batch in job["batches"]]
    optimizer = torch.optim.Adam(model.parameters())
    print(sum(weight.numel() for weight in model.parameters()), flush=True)
    for _, batch in zip(sys.stdin, itertools.cycle(batches)):
        start = time.process_time()
        loss, *_ = model(return_type="loss", **vars(batch))
        batch.normalize(loss, "tokens").backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        model.zero_grad(set_to_none=True)
        print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    main()
