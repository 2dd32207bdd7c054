"""The analyst's page and the HTTP API. Both call `pipeline/`, as the command line does."""
