"""Reading and decoding the files that users name, within limits on size and memory."""

import gzip
import math
import zlib
from pathlib import Path

lazy from charset_normalizer import from_bytes

from abm.errors import InputError
lazy from abm.memory_limits import require_memory

CHUNK_BYTES = 1 << 24
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = "this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8: in Excel, as `CSV UTF-8`."
# Measured peak memory from file to network: bytes per unpacked byte, per row and per cell.
MEMORY_FACTORS = {
    "text": (4, 36, 10),
    "parquet": (1, 72, 12),
    "labelled": (1, 72, 44),
    "workbook": (4, 0, 60),
    "adjacency_list": (30, 0, 0),
    "gml": (5, 0, 0),
    "xml": (5, 0, 0),
    "pajek": (4, 0, 0),
    "matrix_market": (3, 0, 0),
}


def read_data(path: Path, max_bytes: int, file_kind: str | None = None) -> bytes:
    """A .gz file is decompressed. With `file_kind`, a key of MEMORY_FACTORS, free memory is checked first."""

    def check_size(size: int) -> None:
        if size > max_bytes:
            raise InputError(f"{path} holds {size:,} bytes or more; the limit for such a file is {max_bytes:,}.")
        if file_kind:
            require_read_memory(path, file_kind, size)

    try:
        if path.suffix.lower() != ".gz":
            check_size(path.stat().st_size)
            return path.read_bytes()
        with gzip.open(path) as file:
            chunks = []
            while chunk := file.read(CHUNK_BYTES):
                check_size(file.tell())
                chunks.append(chunk)
        return b"".join(chunks)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def decode_text(content: bytes, path: Path) -> str:
    """The text, without a byte-order mark and with each line ending in a line feed."""
    # The library's scores are unreliable on short files, so no threshold applies and Windows-1252 ranks last.
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise InputError(f"{path}: {NOT_TEXT}")
    text = str(min(matches, key=lambda match: match.encoding == "cp1252"))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def require_read_memory(source: object, file_kind: str, byte_count: int, row_count: int = 0, width: int = 0) -> None:
    """Called with the file's size before it is read, and again once its shape is known."""
    per_byte, per_row, per_cell = MEMORY_FACTORS[file_kind]
    needed = per_byte * byte_count + (per_row + per_cell * width) * row_count
    require_memory(needed, f"Reading {source}", "Leave out rows or columns, or use a machine with more.")
