"""A report's content, and writing it out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

import jinja2

from skewbench.tasks.report.figures import Picture
from skewbench.tasks.report.paper import write_parts, write_results
from skewbench.tasks.report.table import Table


@dataclass
class Code:
    text: str


class Widget:
    """A part that a template of its own draws."""

    template: ClassVar[str]


@dataclass
class Section:
    title: str
    parts: list[Part] = field(default_factory=list)
    is_folded: bool = False
    side_by_side: bool = False

    def walk(self) -> Iterator[Part]:
        for part in self.parts:
            yield from part.walk() if isinstance(part, Section) else [part]

    def without_files(self) -> Self:
        """Its tables are then in the page alone."""
        for part in self.walk():
            if isinstance(part, Table):
                part.name = ""
        return self


Part = str | list[str] | Table | Picture | Code | Widget | Section


@dataclass
class Page:
    title: str
    subtitle: str
    verdict: str
    remarks: list[str]
    sections: list[Section]
    links: dict[str, str] = field(default_factory=dict)  # addresses, by their text
    advice: list[str] = field(default_factory=list)  # it comes before the verdict
    command: str = ""
    statements: list[str] = field(default_factory=list)  # results.tex, if any, begins with them

    def write(self, folder: Path, name: str = "report.html") -> None:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        html = templates.get_template("page.html.jinja").render(
            page=self, kind=lambda part: type(part).__name__
        )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(html, encoding="utf-8")
        included = write_parts(Section("", [*self.sections]).walk(), folder)
        if self.statements:
            write_results(self.statements, included, folder)
