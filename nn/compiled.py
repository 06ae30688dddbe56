"""Training in native code."""

from .eager import EagerTrainer


def compile_trainer(trainer: EagerTrainer) -> EagerTrainer:
    return trainer
