"""The files of Stata and SAS."""

import io

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.limits import check_shape, most_rows
from skewbench.tasks.ingest.raw_table import Hints, RawTable, from_frame
from skewbench.tasks.ingest.signatures import Format


def read_statistical(data: bytes, form: Format, hints: Hints) -> RawTable:
    import pyreadstat

    readers: dict = {
        Format.STATA: (pyreadstat.read_dta, {"apply_value_formats": True}),
        Format.SAS: (pyreadstat.read_sas7bdat, {}),
        Format.SAS_TRANSPORT: (pyreadstat.read_xport, {}),
    }
    read, options = readers[form]
    try:
        shape = read(io.BytesIO(data), metadataonly=True, encoding=hints.encoding)[1]
        check_shape(shape.number_rows or 0, shape.number_columns)
        # A transport file does not say how many rows it has.
        most = most_rows(shape.number_columns)
        frame = read(io.BytesIO(data), encoding=hints.encoding, row_limit=most + 1, **options)[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"It is damaged or cut off, or needs --encoding: {error}") from None
    check_shape(*frame.shape)
    return from_frame(frame)
