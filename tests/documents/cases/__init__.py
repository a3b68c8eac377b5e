"""Ways to put a passage in a document, each with a model-labelled verdict on whether a reader sees it.

`benchmarks/document_oracle.py` checks the verdicts against LibreOffice's pixels.
"""

from tests.documents.cases import books, excel, opendocument, powerpoint, word
from tests.documents.cases.case import ANCHOR, PASSAGE, Case

CASES = [*word.CASES, *excel.CASES, *powerpoint.CASES, *opendocument.CASES, *books.CASES]

__all__ = ["ANCHOR", "CASES", "PASSAGE", "Case"]
