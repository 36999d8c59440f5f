"""The bytes with which each binary format starts. No header of a text table starts so."""

import re
from enum import Enum

SIGNATURE_BYTES = 512


class Format(Enum):
    GZIP = rb"\x1f\x8b"
    BZIP2 = rb"BZh[1-9]1AY&SY"
    XZ = rb"\xfd7zXZ\x00"
    ZIP = rb"PK(?:\x03\x04|\x05\x06)"
    TAR = rb".{257}ustar(?:\x00|  \x00)"
    PARQUET = rb"PAR1[\x00-\x08\x15]"
    FEATHER = rb"ARROW1\x00"
    XLS = rb"\xd0\xcf\x11\xe0"
    STATA = rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"
    SAS = rb"\x00{12}\xc2\xea\x81\x60"
    SAS_TRANSPORT = rb"HEADER RECORD\*{7}LIB"
    TEXT = rb""


def format_of(data: bytes) -> Format:
    return next(each for each in Format if re.match(each.value, data, re.DOTALL))
