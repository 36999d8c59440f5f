"""Files built in memory, for the tests of reading."""

import io
import zipfile

from skewbench.tasks.ingest.formats import read_table
from skewbench.tasks.ingest.typed_table import type_table
from skewbench.tasks.study import DatasetSpec


def binary(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(**files):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)

    return binary(write)


def numbered(template, count=60):
    return "".join(template.format(n=n, c="ab"[n % 2], d=n % 12 + 1) + "\n" for n in range(count))


def typed(content, **options):
    spec = DatasetSpec(path="table", **options)
    data = content.encode() if isinstance(content, str) else content
    table = read_table(data, spec.named_columns, spec.encoding)
    # A table of a few rows cannot show that its y is no coordinate.
    table.target = table.target or ("y" if "y" in table.frame else None)
    return type_table(table, spec)


def said(table):
    return " ".join(finding.message for finding in table.findings)
