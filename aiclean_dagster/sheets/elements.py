"""A large XML document, element by element, in little memory."""

from collections.abc import Iterator
from typing import IO

from lxml import etree

type Element = etree._Element


def stream_elements(source: IO[bytes], opening: list[str], whole: list[str]) -> Iterator[Element]:
    """Elements with the `opening` tags as they open, attributes only; those with the `whole` tags once complete."""
    events = etree.iterparse(source, ("start", "end"), tag=opening + whole, resolve_entities=False)
    for event, element in events:
        if (event == "start") == (element.tag in opening):
            yield element
        if event == "end":
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
