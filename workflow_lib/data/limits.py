"""The sizes past which a data set is refused."""

from pathlib import Path

from workflow_lib.core.errors import UserError

MIN_ROWS = 6
MAX_ROWS = 5_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000
MAX_CLASSES = 1_000
MAX_LINE = 10_000_000
MAX_BYTES = 2 * 2**30


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table of at least this size, if that is too large."""
    if rows > MAX_ROWS:
        raise UserError(f"it has more rows than the limit of {MAX_ROWS:,}. Use a sample of them.")
    if columns > MAX_COLUMNS:
        raise UserError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Use fewer.")
    if rows * columns > MAX_CELLS:
        raise UserError(f"it has more cells than the limit of {MAX_CELLS:,}. Use a part of it.")


def check_bytes(size: int) -> None:
    """Refuse a file that unpacks to at least this size, if that is too large."""
    if size > MAX_BYTES:
        raise UserError(f"unpacked, it is larger than the limit of {MAX_BYTES / 2**30:g} GiB.")


def checked_file(path: Path) -> Path:
    """Refuse a file that is not there, cannot be opened or is too large."""
    if path.is_dir():
        raise UserError("it is a folder. Name a data file in it.")
    if not path.is_file():
        raise UserError("there is no such file. Paths start from the folder where you run.")
    check_bytes(path.stat().st_size)
    try:
        path.open("rb").close()
    except OSError as error:
        raise UserError(f"it cannot be read: {error.strerror}.") from None
    return path
