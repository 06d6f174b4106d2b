"""A transformers network as a `Model`: an encoder-decoder, or a decoder that goes on from the table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from boxscribe.training.models.base import Hypothesis, Loss, Model
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.pretrained.codec import IGNORED, SUBWORDS_PER_TOKEN, SubwordBatch, SubwordCodec
from boxscribe.training.pretrained.source import model_class

_NO_REPEAT = 8
"""With `block_repeats`, no run of so many subwords comes twice. A name may have several."""


@dataclass(frozen=True)
class PretrainedConfig:
    """The architecture is the pretrained model's, and has no settings."""


class Pretrained(Model):
    task, config_type, codec_type = "sentence", PretrainedConfig, SubwordCodec

    def __init__(self, config: PretrainedConfig, sizes: Any) -> None:
        super().__init__(config, sizes)
        self.network = model_class(sizes).from_config(sizes, dtype=torch.float32, trust_remote_code=False)

    @staticmethod
    def weights_of(network: Any) -> dict[str, Tensor]:
        """A network's weights under this model's names, with a tied weight only once."""
        first: dict[int, tuple[str, Tensor]] = {}
        for name, weight in network.state_dict().items():
            first.setdefault(weight.data_ptr(), (f"network.{name}", weight))
        return dict(first.values())

    def state_dict(self) -> dict[str, Tensor]:  # type: ignore[override]
        return self.weights_of(self.network)

    def load_state_dict(self, weights: Mapping[str, Tensor]) -> None:  # type: ignore[override]
        if weights.keys() != self.state_dict().keys():
            raise RuntimeError("The weights are those of another network.")
        super().load_state_dict(weights, strict=False)

    def forward(self, batch: SubwordBatch) -> Loss:
        loss_BT = self._losses(batch)
        return Loss(loss_BT.sum(), (batch.target_BT != IGNORED).sum())

    def decode(self, batch: SubwordBatch, config: SearchConfig, forbidden_BV: Tensor | None = None) -> list[list[int]]:
        return [best.output for [best] in self.search(batch, config)]

    def search(
        self, batch: SubwordBatch, config: SearchConfig, forbidden_BV: Tensor | None = None, count: int = 1
    ) -> list[list[Hypothesis]]:
        """Search with the library's `generate`, and rank what it finds by our own score."""
        width, is_seq2seq = batch.source_BW.shape[1], self.sizes.is_encoder_decoder
        positions = getattr(self.sizes, "max_position_embeddings", None) or 1 << 20
        id_NT = self.network.generate(
            input_ids=batch.source_BW,
            attention_mask=batch.mask_BW,
            do_sample=False,
            num_beams=config.beam_size,
            num_return_sequences=count,
            max_new_tokens=min(SUBWORDS_PER_TOKEN * config.max_output_tokens, positions - (1 if is_seq2seq else width)),
            no_repeat_ngram_size=_NO_REPEAT if config.block_repeats and is_seq2seq else 0,
            **({"length_penalty": config.length_penalty} if config.beam_size > 1 else {}),
        )[:, 1 if is_seq2seq else width :]
        is_past_end_NT = pad((id_NT == self.sizes.eos_token_id).cumsum(1)[:, :-1], (1, 0)) > 0
        target_BCT = id_NT.masked_fill(is_past_end_NT, IGNORED).unflatten(0, (-1, count))
        ranks = [self._hypotheses(SubwordBatch(batch.source_BW, batch.mask_BW, one)) for one in target_BCT.unbind(1)]

        def score(hypothesis: Hypothesis) -> float:
            return float(config.score(torch.tensor(sum(hypothesis.log_p_T)), len(hypothesis.log_p_T)))

        return [sorted(hypotheses, key=score, reverse=True) for hypotheses in zip(*ranks, strict=True)]

    def _hypotheses(self, batch: SubwordBatch) -> list[Hypothesis]:
        steps = zip(batch.target_BT, -self._losses(batch), batch.target_BT != IGNORED, strict=True)
        return [Hypothesis(id_T[mask_T].tolist(), log_p_T[mask_T].tolist()) for id_T, log_p_T, mask_T in steps]

    def _losses(self, batch: SubwordBatch) -> Tensor:
        """The loss of each step of the targets, which is 0 on their padding."""
        target_BT, is_real_BT = batch.target_BT, batch.target_BT != IGNORED
        if self.sizes.is_encoder_decoder:
            last_BT = self.network.prepare_decoder_input_ids_from_labels(labels=target_BT)
            output = self.network(batch.source_BW, batch.mask_BW, decoder_input_ids=last_BT, use_cache=False)
        else:
            id_BS = torch.cat([batch.source_BW, target_BT.clamp(min=0)], 1)[:, :-1]
            mask_BS = torch.cat([batch.mask_BW, is_real_BT], 1)[:, :-1]
            position_BS = (mask_BS.cumsum(1) - 1).clamp(min=0)
            steps = target_BT.shape[1]
            output = self.network(
                id_BS, attention_mask=mask_BS, position_ids=position_BS, logits_to_keep=steps, use_cache=False
            )
        score_NV = output.logits[:, -target_BT.shape[1] :].flatten(0, 1).float()
        return cross_entropy(score_NV, target_BT.flatten(), ignore_index=IGNORED, reduction="none").view_as(target_BT)
