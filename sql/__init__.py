"""The SQL that ships with aiclean: cleaning macros, the case schema and the PostgreSQL DDL."""
