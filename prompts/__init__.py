"""The prompts sent to a model, when one is configured."""
