"""Load a pretrained model's parts from the model hub or a folder. No code of theirs is run, and no pickle is read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from boxscribe.errors import InputError
from boxscribe.options import PRETRAINED

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def model_class(config: Any) -> Any:
    return AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM


def load_description(model: str) -> tuple[dict[str, Any], Any]:
    """The config, as JSON, and the tokenizer of the model `hf:NAME_OR_FOLDER`."""
    with _loading(model) as name:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if type(config) not in model_class(config)._model_mapping or tokenizer.eos_token is None:
        raise InputError(
            f"--model {model} can't write text. Use an encoder-decoder such as T5, or a decoder such as GPT-2."
        )
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(f"--model {model} has no tokenizer.json. Use a model that has one.")
    return json.loads(config.to_json_string(use_diff=False)) | {"_name_or_path": ""}, tokenizer


def load_network(model: str, config: Any) -> Any:
    with _loading(model) as name:
        options = {"trust_remote_code": False, "use_safetensors": True, "use_kernels": False}
        return model_class(config).from_pretrained(name, dtype=torch.float32, **options)


@contextmanager
def _loading(model: str) -> Iterator[str]:
    if not (name := model.removeprefix(PRETRAINED)):
        raise InputError(f"--model {model} names no model. Write it like {PRETRAINED}google-t5/t5-small.")
    if name.startswith(("/", ".", "~")) and not Path(name).expanduser().is_dir():
        raise InputError(f"--model {model}: there is no such folder. Check the path.")
    try:
        yield str(Path(name).expanduser())
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"--model {model} can't be loaded: {cause} Give the name of a model on the hub, or a folder that "
            "`save_pretrained` wrote. Its weights must be safetensors, and it may need no code of its own."
        ) from None
