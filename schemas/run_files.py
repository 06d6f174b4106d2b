"""What a run's folder holds. The registry needs the names, and shouldn't import PyTorch for them."""

MARKER = "run.json"
WEIGHTS = "weights.safetensors"
VOCABULARY = "vocabulary.json"
"""The state of the model's codec."""
PRESET = "preset.json"
CALIBRATION = "calibration.json"
EXPORT = "transformers"
"""A fine-tuned pretrained model, as its own library stores it."""
HISTORY = "history.json"
PACKS = "packs"
TENSORBOARD = "tensorboard"
CHECKPOINTS = "checkpoints"
EVALUATIONS = "evaluations"
ERRORS = "errors"
"""The tracebacks of workers that failed."""
TARGETS = "targets"
"""The trimmed sentences of a large dataset, while the run is unfinished."""
STEP = "step.txt"
"""The step that an unfinished run has reached."""
LINEAGE = "lineage.json"
"""What a registry adds to a run."""
CONTENTS = (
    MARKER,
    WEIGHTS,
    VOCABULARY,
    PRESET,
    CALIBRATION,
    EXPORT,
    HISTORY,
    PACKS,
    TENSORBOARD,
    CHECKPOINTS,
    EVALUATIONS,
    ERRORS,
    TARGETS,
    STEP,
)
