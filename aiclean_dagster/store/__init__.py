"""What is kept on disk: the metadata, each case's DuckDB file, and source files with their grids."""
