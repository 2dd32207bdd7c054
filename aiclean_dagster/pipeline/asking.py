"""The few calls that one layout gets: a question, one retry, repair if it is on, and the reordered question."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from aiclean_dagster.domain.advice import Advice, Proposal
from aiclean_dagster.llm.client import JOB_TOKENS, Client, Meter, ModelError
from aiclean_dagster.llm.reply import parse
from aiclean_dagster.match.model_prompt import Prompt, wording

_REPAIRS = 2


class Conversation:
    def __init__(self, client: Client, prompt: Prompt, meter: Meter) -> None:
        self._client, self._prompt, self._meter = client, prompt, meter
        self._retried = False

    def advice(self, stands: Callable[[Proposal], bool], faults: Callable[[Proposal], str] | None) -> Advice:
        """Raises ModelError if no reply could be used.

        `stands` says whether a proposal could lead to a business table. `faults` turns repair on, and reports what
        is wrong with a proposal in words that quote nothing of the file.
        """
        first = self._answer(self._prompt)
        with suppress(ModelError):
            for _ in range(_REPAIRS):
                if not faults or not (report := faults(first)):
                    break
                first = self._answer(self._for_repair(first, report))
        with suppress(ModelError):
            if stands(first):
                return Advice(first=first, second=self._answer(self._fitted(self._prompt, first.template).reordered()))
        return Advice(first=first)

    def _for_repair(self, proposal: Proposal, report: str) -> Prompt:
        columns = json.dumps(self._prompt.numbered(proposal), separators=(",", ":"))
        note = wording("repair").format(columns=columns, why=report)
        return replace(self._prompt, note=note, categories=()).within(0, keep=proposal.template)

    def _fitted(self, prompt: Prompt, keep: str | None = None) -> Prompt:
        return prompt.within(JOB_TOKENS - self._meter.tokens, keep)

    def _answer(self, prompt: Prompt) -> Proposal:
        spent = self._meter.tokens
        try:
            return prompt.read(parse(self._client.chat(prompt.messages, self._meter)))
        except ModelError as error:
            if self._retried or not error.passing:
                raise
            self._retried = True
            time.sleep(error.pause_seconds)
            # At temperature 0 the same prompt would get the same bad reply.
            if self._meter.tokens > spent:
                prompt = replace(prompt, note=f"{prompt.note}\n{wording('again').format(why=error)}".strip())
        return self._answer(self._fitted(prompt))
