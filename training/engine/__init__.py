"""The training loop of one worker, with its checkpoints and logs."""
