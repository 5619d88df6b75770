"""Readers for the formats that describe a whole graph."""

import gzip
import re
import zlib
from collections.abc import Callable
from pathlib import Path

from abm.errors import InputError
from abm.networks.importers.formats.gml import read_gml
from abm.networks.importers.formats.matrix_market import read_matrix_market
from abm.networks.importers.formats.pajek import read_pajek
from abm.networks.importers.formats.xml import read_xml
from abm.networks.importers.raw_graph import RawGraph

type Reader = Callable[[Path], RawGraph]

READERS: dict[str, Reader] = {
    ".gml": read_gml,
    ".graphml": read_xml,
    ".gexf": read_xml,
    ".xml": read_xml,
    ".net": read_pajek,
    ".paj": read_pajek,
    ".mtx": read_matrix_market,
}
SIGNATURES: dict[bytes, Reader] = {
    rb"\s*+<(?:\?xml|!--|!doctype|graphml|gexf)": read_xml,
    rb"\s*+%+[ \t]*MatrixMarket\s+matrix": read_matrix_market,
    rb"(?:\s|[%#].*+)*+\*(?:network|vertices)\s": read_pajek,
    rb"(?:.*+\n){1,20}?[ \t]*\*vertices[ \t]+\d": read_pajek,  # below a title
    rb"(?:\s|\#.*+|(?:creator|version)\s.*+)*+graph\s*\[": read_gml,
}
# These would be misread as tables. The last word of a format's name is its suffix.
UNSUPPORTED_FORMATS = {
    "UCINET DL": rb"\s*+dl[\s,]++(?:n[rcm]?\s*+=|(?s:.*?)\bdata\s*+:)",
    "GDF": rb"\s*+(?:node|edge)def>",
    "NetDraw VNA": rb"\s*+\*(?:node|tie) (?:data|properties)",
    "Graphviz DOT": rb"\s*+(?:strict\s+)?(?:di)?graph\b[^{\n]*+\s*+\{\s",
}
PREFIX_BYTES = 65_536


def find_graph_reader(path: Path) -> Reader | None:
    """The reader for this file, by its first bytes or else by its name. None if it is in none of these formats."""
    prefix, suffix = _read_prefix(path), Path(path.name.lower().removesuffix(".gz")).suffix
    for pattern, reader in SIGNATURES.items():
        if re.match(pattern, prefix, re.IGNORECASE):
            return reader
    for name, pattern in UNSUPPORTED_FORMATS.items():
        if re.match(pattern, prefix, re.IGNORECASE) or suffix[1:] == name.split()[-1].lower():
            raise InputError(
                f"{path} is in the {name} format, which is not supported. Export one relation as GraphML, GEXF, Pajek "
                "(.net) or a CSV edge list. Gephi can open this format and export those."
            )
    return READERS.get(suffix)


def _read_prefix(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(PREFIX_BYTES).removeprefix(b"\xef\xbb\xbf")
    except OSError, EOFError, zlib.error:
        return b""  # the reader reports the error
