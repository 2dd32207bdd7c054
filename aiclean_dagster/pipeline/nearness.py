"""How near each template is to a layout, by the optional embedding index."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from aiclean_dagster.domain.names import digest
from aiclean_dagster.domain.template import Template
from aiclean_dagster.llm.client import Client, Meter, ModelError
from aiclean_dagster.llm.masking import mask_header
from aiclean_dagster.store import embeddings
from aiclean_dagster.store.home import Home

_TEXTS_A_CALL = 64
_FIELDS = 40


class EmbeddingIndex:
    """Embeds the templates that the stored index lacks. Raises ModelError if that cannot be done."""

    def __init__(self, home: Home, client: Client, templates: Sequence[Template], *, read_only: bool) -> None:
        self._client, self._names = client, [template.name for template in templates]
        model = home.settings.embedding_model or ""
        texts = [_text(template, home.settings.model_full_headers) for template in templates]
        vectors = {}
        if home.exists:
            with home.read() as db:
                vectors = embeddings.of_model(db, model)
        missing = iter(dict.fromkeys(text for text in texts if digest([text]) not in vectors))
        while some := list(islice(missing, _TEXTS_A_CALL)):
            new = {digest([text]): vector for text, vector in zip(some, client.embed(some, Meter()), strict=True)}
            vectors |= new
            if not read_only:
                with home.write() as db:
                    embeddings.add(db, model, new)
        self._vectors = [vectors[digest([text])] for text in texts]

    def nearness(self, gist: str, meter: Meter) -> dict[str, float]:
        """The cosine of each template with a layout's masked headers."""
        [own] = self._client.embed([gist], meter)
        if any(len(vector) != len(own) for vector in self._vectors):
            raise ModelError("its vectors differ in length from the index's", "向量长度与索引不一致")
        matrix = np.array(self._vectors)
        cosines = matrix @ own / np.maximum(np.linalg.norm(matrix, axis=1) * np.linalg.norm(own), 1e-12)
        return dict(zip(self._names, cosines.tolist(), strict=True))


def _text(template: Template, full_headers: bool) -> str:
    return " ".join(mask_header(field.label, in_full=full_headers) for field in template.fields[:_FIELDS])
