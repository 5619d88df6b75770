import gzip
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
from scipy import sparse
from support.graph_files import FILES, GEXF, GRAPHML, MTX, PAJEK, list_edges, read_graph_file

import abm
from abm.networks.importers.formats import builder, find_graph_reader, lines


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved_as", ["{}", "{}.GZ", "net.txt", "net", "net.xml.gz", "net.gml"])
def test_each_format_gives_the_same_mixed_graph_under_any_name(name, saved_as):
    graph = read_graph_file("\ufeff" + FILES[name].replace("\n", "\r\n"), saved_as.format(name))
    assert (graph.directed, list_edges(graph)) == (True, [(0, 1, 2), (1, 2, 3), (2, 1, 3)])
    if name != "net.mtx":
        assert graph.ids.tolist() == ["007", "NA", "Zoë"]
        assert graph.node_attributes["side"] in (["right", "left", "left"], ["2", "1", "1"])


@pytest.mark.parametrize(
    "text", ["source,target\n1,2\n", "% sym\n1\t2\n", "graph node\n", "dl n\n", "graph a {}\n", "<a> <b>\n", ""]
)
def test_a_table_is_in_none_of_these_formats(text):
    Path("edges.txt").write_text(text)
    assert find_graph_reader(Path("edges.txt")) is None


@pytest.mark.parametrize("write", [nx.write_graphml_xml, nx.write_gexf, nx.write_pajek])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_what_networkx_writes_is_read(write, kind):
    karate = kind(nx.karate_club_graph())
    write(karate, "karate")
    graph = read_graph_file(Path("karate").read_bytes())
    assert (graph.ids.tolist(), graph.directed) == (list(karate), karate.is_directed())
    assert graph.node_attributes["club"] == [club for _, club in karate.nodes(data="club")]
    assert list_edges(graph) == sorted(karate.edges(data="weight"))


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_what_scipy_writes_is_read(form, symmetry):
    matrix = np.array([[0, 1.5, 0, 2], [0, 4, 0, 0], [0, 0, 0, 0], [7, 3, 0, 0]])
    matrix = matrix + matrix.T if symmetry == "symmetric" else matrix
    scipy.io.mmwrite("m.mtx", form(matrix), symmetry=symmetry)
    graph = read_graph_file(Path("m.mtx").read_bytes())
    kept = np.tril(matrix) if symmetry == "symmetric" else matrix
    assert list_edges(graph) == [(i, j, matrix[i, j]) for i, j in np.argwhere(kept)]
    assert (graph.ids.tolist(), graph.directed) == ([1, 2, 3, 4], symmetry == "general")


def test_matrix_market_accepts_unsigned_integers():
    scipy.io.mmwrite("m.mtx", sparse.coo_array(np.array([[0, 3], [0, 0]], dtype=np.uint32)))
    assert "unsigned-integer" in Path("m.mtx").read_text()
    assert list_edges(read_graph_file(Path("m.mtx").read_bytes())) == [(0, 1, 3)]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("net.gml", "graph [", '# one "\n  # two\ngraph [ name "a\n# text"', "2 lines (2 comment)"),
        ("net.graphml", "</graph>", "<!-- <edge/>\n<edge/> --></graph>", "2 lines (2 comment)"),
        ("net.mtx", "", "", "1 line (1 comment)"),
        ("net.paj", "% a comment", "A club\n\nin 2020", "3 lines (2 title, 1 comment)"),
        ("net.paj", "*Edges", "*Cluster c\n1\n2\n*Edges", "4 lines (2 comment, 2 unused section)"),
        ("net.gexf", "", "", None),
    ],
)
def test_skipped_lines_are_counted(name, old, new, expected):
    graph = read_graph_file(FILES[name].replace(old, new))
    assert list_edges(graph) == [(0, 1, 2), (1, 2, 3), (2, 1, 3)]
    assert graph.notes == ((f"net.txt: skipped {expected}.",) if expected else ())


@pytest.mark.parametrize(
    ("name", "edge_start", "explicit_direction"),
    [("net.gexf", '<edge source="007"', ' type="directed"'), ("net.graphml", '<edge source="007"', ' directed="true"')],
)
def test_a_mixed_default_needs_a_direction_on_each_edge(name, edge_start, explicit_direction):
    text = FILES[name].replace('"directed"', '"mixed"')
    assert list_edges(read_graph_file(text.replace(edge_start, edge_start + explicit_direction))) == list_edges(
        read_graph_file(FILES[name])
    )
    with pytest.raises(abm.InputError, match="'mixed', so this edge needs"):
        read_graph_file(text)


def test_port_data_does_not_overwrite_node_data():
    port = '<port name="p"><port name="q"/><data key="d0">port</data></port>'
    text = GRAPHML.replace("right</data>", f"right</data>{port}").replace('"NA"/>', f'"NA">{port}</node>')
    assert read_graph_file(text).node_attributes == {"side": ["right", "left", "left"]}


@pytest.mark.parametrize("name", ["net.graphml", "net.gexf"])
def test_an_explicitly_empty_value_overrides_the_default(name):
    assert read_graph_file(FILES[name].replace("right", "")).node_attributes["side"] == ["", "left", "left"]


@pytest.mark.parametrize(
    ("text", "format_name"),
    [
        ("dl n = 2, format = edgelist1\ndata:\n1 2\n", "DL"),
        ("DL\r\nN 2\r\nDATA:\r\n0 1\r\n1 0\r\n", "DL"),
        ("nodedef>name VARCHAR\na\nb\nedgedef>node1,node2\na,b\n", "GDF"),
        ("*Node data\nID age\na 1\nb 2\n*Tie data\nfrom to\na b\n", "VNA"),
        ("*tie data\nfrom to\na b\n", "VNA"),
        ("digraph G {\na -> b\n}\n", "DOT"),
    ],
)
def test_an_unsupported_format_is_named(text, format_name):
    with pytest.raises(abm.InputError, match=f"{format_name} format.*GraphML"):
        read_graph_file(text)
    with pytest.raises(abm.InputError, match=f"{format_name} format"):
        read_graph_file(text.encode("utf-16"), f"net.{format_name}")


def test_a_pattern_has_no_weights():
    graph = read_graph_file("%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1")
    assert (list_edges(graph), graph.edge_attributes, graph.directed) == ([(1, 0, 1)], {}, False)


@pytest.mark.parametrize(
    ("ties", "directed", "expected"),
    [
        ("3\n*Arcslist\n1 2 3\n2\n3 1", True, [(0, 1, 1), (0, 2, 1), (2, 0, 1)]),
        ("3\n*Arcs\n*EDGESLIST\n1 2 3", False, [(0, 1, 1), (0, 2, 1)]),
        ('3\n*Arcs :1 "likes :2"\n1 2 l "x"\n1 3 [1-4]\n*Edges', True, [(0, 1, 1), (0, 2, 1)]),
        ("2\n*Matrix\n0 2\n0.0 1", True, [(0, 1, 2), (1, 1, 1)]),
        ("2\n*Matrix\n0 -2\n-2.0 0", False, [(0, 1, -2)]),
        ("3 1\n*Matrix\n0 5", False, [(0, 2, 5)]),
    ],
)
def test_pajeks_ways_of_listing_ties(ties, directed, expected):
    graph = read_graph_file(f"*Vertices {ties}\n")
    assert (graph.directed, list_edges(graph)) == (directed, expected)


def test_a_pajek_project_gives_its_partitions_and_vectors():
    more = "*Vector age\n*Vertices 3\n20.5\n30\n40\n*Cluster c\n1\n*Partition\n*Vertices 3\n1\n2\n3\n"
    actual = read_graph_file(
        PAJEK + more + "*Partition other\n*Vertices 1\n1\n*Permutation p\n*Vertices 3\n3\n2\n1"
    ).node_attributes
    assert (actual["age"], actual["partition"], "other" in actual) == (["20.5", "30", "40"], ["1", "2", "3"], False)


@pytest.mark.parametrize("vertex", ["2 007", "2", ""])
def test_pajeks_ids_are_numbers_unless_every_vertex_has_its_own_label(vertex):
    assert read_graph_file(PAJEK.replace("2 NA", vertex)).ids.tolist() == [1, 2, 3]


def test_a_pajek_file_that_is_cut_inside_any_line_does_not_pass_as_complete():
    ties = "".join(f"{index} {index + 1} 2.5\n" for index in range(9, 12))
    text = f"*Vertices 12\n*Arcs\n{ties}*Partition p\n*Vertices 12\n" + "1\n" * 12
    for end in range(len(text) - 1):
        if not text[:end].endswith("2.5\n"):
            with pytest.raises((abm.InputError, abm.ScenarioWarning)):
                read_graph_file(text[:end], "cut.net")
    with pytest.raises(abm.InputError, match="line 5: the file ends inside this line"):
        read_graph_file(text[: text.index("11 12") + 4], "cut.net")


def test_lines_are_counted_across_chunks(monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_LENGTH", 5)
    assert len(list_edges(read_graph_file(PAJEK))) == 3
    with pytest.raises(abm.InputError, match="line 10: "):
        read_graph_file(PAJEK.replace("2 3 3", "2 4 3"))


def test_yeds_labels_are_kept_and_its_boxes_are_not():
    text = """<graphml><key id="g" for="node" yfiles.type="nodegraphics"/><graph edgedefault="undirected">
    <node id="box" yfiles.foldertype="group"><graph edgedefault="directed">
    <node id="a"><data key="g"><y:ShapeNode><y:NodeLabel>Ann<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>
    </graph></node><node id="b"/><edge source="a" target="b"/></graph></graphml>"""
    graph = read_graph_file(text)
    assert (graph.ids.tolist(), graph.node_attributes, graph.directed) == (
        ["a", "b"],
        {"label": ["Ann", None]},
        False,
    )


def test_attributes_that_differ_only_in_case_are_both_kept():
    text = GRAPHML.replace('<node id="NA"/>', '<node id="NA"><data key="side">x</data></node>')
    assert read_graph_file(text).node_attributes == {"side": [None, "x", None], "side_2": ["right", "left", "left"]}


def test_a_value_that_changes_over_time_is_not_taken_for_a_fixed_one():
    text = GEXF.replace('value="1999"/>', 'value="1"/><attvalue for="0" value="2"/><attvalue for="0" value="1"/>')
    assert read_graph_file(text).edge_attributes["since"][0] == "(changes over time)"


def test_gexf_is_undirected_unless_it_says_otherwise():
    assert not read_graph_file(GEXF.replace(' defaultedgetype="directed"', "")).directed


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding):
    assert read_graph_file(GRAPHML.replace("UTF-8", encoding).encode(encoding), "net.graphml").ids[2] == "Zoë"


def test_xml_reads_no_other_file_and_expands_nothing():
    Path("other.dtd").write_text('<!ENTITY side "from the other file">')
    outer = GRAPHML.replace("<graphml", '<!DOCTYPE graphml SYSTEM "other.dtd"><graphml')
    assert len(read_graph_file(outer).ids) == 3
    with pytest.raises(abm.InputError, match="line 6: &side; is not defined"):
        read_graph_file(outer.replace("right", "&side;"))
    for entity in ['SYSTEM "other.dtd"', '"again and again"']:
        text = GRAPHML.replace("<graphml", f"<!DOCTYPE graphml [<!ENTITY side {entity}>]><graphml")
        with pytest.raises(abm.InputError, match="line 2: a DOCTYPE with declarations"):
            read_graph_file(text.replace("right", "&side;"))


def test_defaults_cannot_fill_memory(monkeypatch):
    monkeypatch.setattr(builder, "MAX_VALUES", 2)
    with pytest.raises(abm.InputError, match="the limit is 2 values"):
        read_graph_file(GRAPHML)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("net.graphml", 'id="NA"', 'id="007"', "line 7: an earlier node has the id 007"),
        ("net.graphml", 'target="NA"', 'target="7"', "line 9: this edge's target is 7, but no node"),
        ("net.graphml", '"false"', '"both"', "line 10: 'both' is not a direction"),
        ("net.graphml", "</graph>", "</graph><graph/>", "line 11: a second graph"),
        ("net.graphml", "</graph>", "<hyperedge/></graph>", "line 11: a hyperedge"),
        ("net.graphml", "</graphml>", "", "cut short?"),
        ("net.graphml", "right", "a & b", "line 6: this is not the XML"),
        ("net.graphml", "UTF-8", "Klingon", "its encoding cannot be read"),
        ("net.graphml", GRAPHML, "<html></html>", "expected <graphml> or <gexf>, but found <html>"),
        ("net.gexf", 'source="007"', "", "line 11: this edge has no source"),
        ("net.gexf", GEXF, "<gexf><graph/></gexf>", "holds no graph with nodes"),
        ("net.gml", "directed 0", "directed 2", "line 3: `directed` is '2'"),
        ("net.paj", "1 2 2", "0 2 2", "line 8: expected a node's number, from 1 to 3, but found '0'"),
        ("net.paj", "*Arcs\n", "", "line 7: vertex 1 is listed twice"),
        ("net.paj", "*Edges", "*Edges :1\n*Edges :2", "line 10: a second relation"),
        ("net.paj", "*Partition Side.clu", "*Network", "line 14: a second network"),
        ("net.paj", "2\n1\n1\n", "2\n", "has 1 values for its 3 vertices"),
        ("net.paj", "*Edges", "*Matrix", "the matrix ends after 3 values, but must be 3 by 3"),
        ("net.paj", PAJEK, "*Vertices 3\n1 a\n", "cut short?"),
        ("net.paj", "*Vertices 3", "*Vertices 3000000000", "must have from 1 to 50,000,000"),
        ("net.mtx", "3 3 3", "3 4 3", "line 3: the matrix is 3 by 4"),
        ("net.mtx", "3 2 3\n", "", "ends after 2 entries, but its size line calls for 3"),
        ("net.mtx", "real", "complex", "a matrix that is 'complex' cannot be a network"),
        ("net.mtx", "real", "pattern", "line 4: by the file's first line an entry is `row column`"),
        ("net.mtx", MTX, "%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n", "cut short?"),
    ],
)
def test_an_error_is_named(name, old, new, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        read_graph_file(FILES[name].replace(old, new), name)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("content", [b"", b"source,target\n1,2\n", b"PK\x03\x04\xff\x00"])
def test_an_empty_or_foreign_file_gets_a_one_line_error(name, content):
    with pytest.raises(abm.InputError, match=rf"\A{name}.*\Z"):
        read_graph_file(content, name)


@pytest.mark.parametrize("name", FILES)
def test_a_gzip_that_is_cut_short_gets_a_one_line_error(name):
    path = Path(f"{name}.gz")
    path.write_bytes(gzip.compress(FILES[name].encode())[:-20])
    with pytest.raises(abm.InputError, match=rf"\A{name}\.gz.*\Z"):
        find_graph_reader(path)(path)
