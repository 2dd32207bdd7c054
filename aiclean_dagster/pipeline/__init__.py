"""The use cases that the command line, the page and Dagster all call."""
