"""The embedding index: a vector for each template's masked description, by model."""

from collections.abc import Mapping

import sqlalchemy as sa

from aiclean_dagster.store.schema import embedding


def of_model(db: sa.Connection, model: str) -> dict[str, list[float]]:
    """Vectors by the digest of their text, so that a template that changes is embedded again."""
    return {row.text_md5: row.vector for row in db.execute(embedding.select().where(embedding.c.model == model))}


def add(db: sa.Connection, model: str, vectors: Mapping[str, list[float]]) -> None:
    db.execute(embedding.insert(), [{"model": model, "text_md5": md5, "vector": one} for md5, one in vectors.items()])
