"""One mixed graph in each format, and helpers that read graph files."""

import gzip
from itertools import compress
from pathlib import Path

from abm.networks.importers.formats import find_graph_reader

GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="node" attr.name="Side" attr.type="string"><default>left</default></key>
<key id="d1" for="edge" attr.name="weight" attr.type="double"><default>3</default></key>
<graph edgedefault="directed">
<node id="007"><data key="d0">right</data></node>
<node id="NA"/>
<node id="Zoë"/>
<edge source="007" target="NA"><data key="d1">2</data></edge>
<edge source="NA" target="Zoë" directed="false"/>
</graph>
</graphml>
"""
GEXF = """<?xml version="1.0" encoding="UTF-8"?>
<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz" version="1.3">
<graph defaultedgetype="directed">
<attributes class="node"><attribute id="0" title="Side" type="string"><default>left</default></attribute></attributes>
<attributes class="edge"><attribute id="0" title="since" type="integer"/></attributes>
<nodes>
<node id="007"><attvalues><attvalue for="0" value="right"/></attvalues><viz:size value="2"/></node>
<node id="NA"/>
<node id="Zoë"/>
</nodes><edges>
<edge source="007" target="NA" weight="2"><attvalues><attvalue for="0" value="1999"/></attvalues></edge>
<edge source="NA" target="Zoë" type="mutual" weight="3"/>
</edges></graph></gexf>
"""
PAJEK = """% a comment
*Network three
*Vertices 3
1 "007" 0.1 0.2 0.5 box ic Red
2 NA
3 "Zo&#235;"
*Arcs
1 2 2 c Blue
*Edges
2 3 3

*Partition Side.clu
% 1 is left
*Vertices 3
2
1
1
"""
GML = """Creator "someone"
graph [ node [ id "007" side "right" ] node [ id "NA" side "left" ] node [ id "Zoë" side "left" ]
edge [ source "007" target "NA" weight 2 ] edge [ source "NA" target "Zoë" weight 3 directed 0 ] directed 1 ]
"""
MTX = "%%MatrixMarket matrix coordinate real general\n% a comment\n3 3 3\n1 2 2\n2 3 3\n3 2 3\n"
FILES = {"net.graphml": GRAPHML, "net.gexf": GEXF, "net.paj": PAJEK, "net.gml": GML, "net.mtx": MTX}


def read_graph_file(content, name="net.txt"):
    path = Path(name)
    content = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(gzip.compress(content) if name.lower().endswith(".gz") else content)
    return find_graph_reader(path)(path)


def list_edges(graph):
    """Each edge's ends, by index, and its weight. In a directed graph, an undirected edge is an arc each way."""
    weights = graph.edge_attributes.get("weight", [None] * len(graph.sources))
    ends = zip(graph.sources.tolist(), graph.targets.tolist(), weights, strict=True)
    actual = [(source, target, float(weight or 1)) for source, target, weight in ends]
    if graph.directed and graph.undirected_edges is not None:
        actual += [(v, u, weight) for u, v, weight in compress(actual, graph.undirected_edges) if u != v]
    return sorted(actual)
