"""Reads `worksheet.toml`, and makes the students' copy and the lecturer's from it."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, islice
from pathlib import Path

from rsfeas.report.templates import rendered


@dataclass(frozen=True)
class Question:
    settings: Mapping[str, float | str]
    """By the label of each control."""
    ask: str
    answer: str
    """Whatever stands between “ and ” is quoted from the page."""


@dataclass(frozen=True)
class Part:
    title: str
    minutes: int
    lecturer: str
    page: str = ""
    """Explore, or Learn with the part's title as the lesson."""
    questions: Sequence[Question] = ()


@dataclass(frozen=True)
class Worksheet:
    title: str
    aim: str
    preparation: str
    instructions: str
    parts: Sequence[Part]

    @property
    def timetable(self) -> list[tuple[str, ...]]:
        """A header, and a row for each part."""
        rows: list[tuple[str, ...]] = [("Minutes", "Topic", "Questions", "What to do")]
        ends, numbers = accumulate(part.minutes for part in self.parts), count(1)
        for part, end in zip(self.parts, ends, strict=True):
            asked = ", ".join(map(str, islice(numbers, len(part.questions))))
            rows.append((f"{end - part.minutes}–{end}", part.title, asked, part.lecturer))
        return rows

    def html(self, with_answers: bool) -> bytes:
        title = f"{self.title}: {'plan and answers' if with_answers else 'worksheet'}"
        return rendered("worksheet.html", title=title, sheet=self, with_answers=with_answers)


def read() -> Worksheet:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    parts = [
        Part(**part | {"questions": [Question(**one) for one in part.get("questions", [])]})
        for part in data.pop("parts")
    ]
    return Worksheet(**data, parts=parts)
