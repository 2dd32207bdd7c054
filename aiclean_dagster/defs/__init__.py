"""Dagster: thin ops, assets, checks, sensors and resources over `pipeline`."""
