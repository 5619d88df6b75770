"""An append-only file of finished results. A record that a crash truncated is discarded on reopening."""

import json
import struct
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

# A record is this header, a JSON text in which arrays are described, and then the arrays' bytes.
HEADER = struct.Struct("<32sQQI")  # key, bytes of text, bytes of arrays, checksum
ARRAY_MARKER = "\0array"
CHUNK_BYTES = 1 << 22


class Checkpoint:
    """Holds values made of JSON's types and NumPy arrays, under keys of 32 bytes. It never unpickles."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._end = file, 0
        self._offsets: dict[bytes, array[int]] = defaultdict(lambda: array("q"))
        file.seek(0)
        while key := self._verify_next_record():
            self._offsets[key].append(self._end)
            self._end = file.tell()
        file.truncate(self._end)

    def __len__(self) -> int:
        return sum(map(len, self._offsets.values()))

    def add_record(self, key: bytes, value: Any) -> None:
        buffers = []

        def encode_array(values: Any) -> Any:
            if isinstance(values, np.generic):
                return values.item()
            if values.dtype.hasobject:
                return {ARRAY_MARKER: [values.dtype.char, values.shape, values.tolist()]}
            buffers.append(values.ravel().view(np.uint8).data)
            return {ARRAY_MARKER: [values.dtype.str, values.shape, None]}

        text = json.dumps(value, default=encode_array).encode()
        checksum = zlib.crc32(key + text)
        for buffer in buffers:
            checksum = zlib.crc32(buffer, checksum)
        self._file.seek(self._end)
        self._file.write(HEADER.pack(key, len(text), sum(map(len, buffers)), checksum) + text)
        self._file.writelines(buffers)
        self._file.flush()
        self._offsets[key].append(self._end)
        self._end = self._file.tell()

    def read_records(self, key: bytes) -> Iterator[Any]:
        """The values that were added under a key before this call."""
        for offset in list(self._offsets.get(key, ())):
            self._file.seek(offset)
            text = self._file.read(HEADER.unpack(self._file.read(HEADER.size))[1])
            yield json.loads(text, object_hook=self._decode_array)

    def _decode_array(self, mapping: dict[str, Any]) -> Any:
        if ARRAY_MARKER not in mapping:
            return mapping
        dtype, shape, items = mapping[ARRAY_MARKER]
        if items is not None:
            return np.array(items, dtype=dtype)
        values = np.empty(shape, dtype=dtype)
        self._file.readinto(values.reshape(-1).view(np.uint8).data)  # type: ignore[attr-defined]
        return values

    def _verify_next_record(self) -> bytes | None:
        """Read one record and return its key, or None if it is truncated or corrupt."""
        header = self._file.read(HEADER.size)
        if len(header) < HEADER.size:
            return None
        key, text_bytes, array_bytes, expected = HEADER.unpack(header)
        checksum, remaining = zlib.crc32(key), text_bytes + array_bytes
        while remaining and (chunk := self._file.read(min(remaining, CHUNK_BYTES))):
            checksum, remaining = zlib.crc32(chunk, checksum), remaining - len(chunk)
        return key if not remaining and checksum == expected else None
