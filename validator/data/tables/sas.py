"""SAS data sets, without the rows that are marked as deleted."""

import re
from pathlib import Path

from validator.data.tables.frames import from_frame
from validator.data.tables.table import Table

# Formats that show a count of days since 1960. pyreadstat converts only the commonest unless it
# is told of others.
_DATE_FORMAT = re.compile(
    r"(DATE|MONYY|YYMON|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|YEAR|JULIAN"
    r"|(WORD|WEEK)DAT[EX]|NLDATE[A-Z]*|EURDF(DD|DE|MY))\d*\.?"
)


def read_sas(path: Path, encoding: str | None) -> Table:
    import pyreadstat  # only runs that read SAS pay for loading it

    _, described = pyreadstat.read_sas7bdat(path, metadataonly=True, encoding=encoding)
    formats = set(filter(None, described.original_variable_types.values()))
    frame, _ = pyreadstat.read_sas7bdat(
        path,
        encoding=encoding,
        dates_as_pandas_datetime=True,
        extra_date_formats=[shown for shown in formats if _DATE_FORMAT.fullmatch(shown)],
    )
    table = from_frame(frame.mask(frame.eq("")), path.name, typed=False)
    used = encoding or described.file_encoding
    if used and used.upper() not in ("UTF-8", "US-ASCII"):
        table.notes.append(f"The text of {path.name} is read as {used}.")
    return table
