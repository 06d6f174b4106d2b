"""Fine-tune a model of the transformers library, which only this package imports."""
