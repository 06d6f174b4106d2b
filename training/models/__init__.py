"""The models, by name. They need only torch. `data/batch.py` explains the shapes in tensors' names."""

from collections.abc import Mapping

from boxscribe.training.models.base import Model
from boxscribe.training.models.generators.bifocal import Bifocal
from boxscribe.training.models.generators.lebret import Lebret
from boxscribe.training.models.generators.mei import Mei
from boxscribe.training.models.generators.realizer import Realizer
from boxscribe.training.models.generators.seq2seq import Seq2seq
from boxscribe.training.models.planners.encdec import EncDec
from boxscribe.training.models.planners.gsc import Gsc
from boxscribe.training.models.planners.ncp import Ncp
from boxscribe.training.models.planners.transformer import Transformer

MODELS: Mapping[str, type[Model]] = {
    "seq2seq": Seq2seq,
    "bifocal": Bifocal,
    "mei": Mei,
    "lebret": Lebret,
    "encdec": EncDec,
    "ncp": Ncp,
    "transformer": Transformer,
    "gsc": Gsc,
    "realizer": Realizer,
}
