from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graph_files import FILES, list_edges, read_graph_file
from support.tables import shared_directory_settings

import abm

EDGE_CASE_NAMES = [
    "007",
    "7",
    "NA",
    "nan",
    "1234567890123456789",
    "1234567890123456788",
    "Zoë",
    "$5 & <b>up</b>_x",
    "*a %b",
]
NAMES = st.sampled_from(EDGE_CASE_NAMES) | st.text("ab1é中&<>'\"#[]", min_size=1, max_size=4)


@st.composite
def draw_graphs(draw):
    names = draw(st.lists(NAMES, min_size=1, max_size=6, unique=True))
    node = st.integers(0, len(names) - 1)
    flag = draw(st.sampled_from([st.just(True), st.just(False), st.booleans()]))
    return names, draw(
        st.lists(st.tuples(node, node, st.sampled_from([1, 2.5, 1e-05, -3]), flag), min_size=1, max_size=8)
    )


def quote_name(name):
    return '"' + name.replace("&", "&amp;").replace('"', "&#34;") + '"'


def format_gml(names, ties):
    nodes = [f"node [ id {quote_name(name)} label {quote_name(name)} ]" for name in names]
    lines = [
        f"edge [ source {quote_name(names[u])} target {quote_name(names[v])} weight {w} directed {int(arc)} ]"
        for u, v, w, arc in ties
    ]
    return "\n".join(["graph [", *nodes, *lines, "]"])


def format_graphml(names, ties):
    nodes = [f'<node id={quoteattr(name)}><data key="label">{escape(name)}</data></node>' for name in names]
    lines = [
        f'<edge id="same" source={quoteattr(names[u])} target={quoteattr(names[v])} directed="{arc}">'
        f'<data key="w">{w}</data></edge>'
        for u, v, w, arc in ties
    ]
    head = '<graphml><key id="w" attr.name="weight"/><graph edgedefault="undirected">'
    return "\n".join([head, *lines, *nodes, "</graph></graphml>"])


def format_gexf(names, ties):
    nodes = [f"<node id={quoteattr(name)} label={quoteattr(name)}/>" for name in names]
    lines = [
        f'<edge source={quoteattr(names[u])} target={quoteattr(names[v])} weight="{w}" '
        f'type="{"directed" if arc else "undirected"}"/>'
        for u, v, w, arc in ties
    ]
    return "\n".join(["<gexf><graph><nodes>", *nodes, "</nodes><edges>", *lines, "</edges></graph></gexf>"])


def format_pajek(names, ties):
    nodes = [f"{number} {quote_name(name)}" for number, name in enumerate(names, 1)]
    lines = [f"*{'Arcs' if arc else 'Edges'}\n{u + 1} {v + 1} {w}" for u, v, w, arc in ties]
    return "\n".join([f"*Vertices {len(names)}", *nodes, *lines, "*Edges"])


@pytest.mark.parametrize("write", [format_gml, format_graphml, format_gexf, format_pajek])
@settings(shared_directory_settings, max_examples=50)
@given(draw_graphs())
def test_any_graph_round_trips_with_its_ids_isolates_repeats_and_loops(write, graph):
    names, ties = graph
    raw_graph = read_graph_file(write(names, ties))
    directed = any(arc for *_, arc in ties)
    reverse_arcs = [(v, u, w) for u, v, w, arc in ties if directed and not arc and u != v]
    assert list(map(str, raw_graph.ids)) == raw_graph.node_attributes["label"] == names
    assert (raw_graph.directed, list_edges(raw_graph)) == (directed, sorted([tie[:3] for tie in ties] + reverse_arcs))


@settings(shared_directory_settings, max_examples=50)
@given(draw_graphs(), st.booleans())
def test_any_matrix_round_trips(graph, directed):
    names, ties = graph
    head = f"%%MatrixMarket matrix coordinate real {'general' if directed else 'symmetric'}"
    size = f"{len(names)} {len(names)} {len(ties)}"
    raw_graph = read_graph_file("\n".join([head, size, *(f"{u + 1} {v + 1} {w}" for u, v, w, _ in ties)]))
    assert (len(raw_graph.ids), raw_graph.directed) == (len(names), directed)
    assert list_edges(raw_graph) == sorted(tie[:3] for tie in ties)


SAMPLES = FILES | {
    "matrix.net": "*Vertices 3 1\n*Matrix\n1 2\n*Arcslist\n1 2 3\n",
    "array.mtx": "%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n",
}


@pytest.mark.filterwarnings("ignore:.*may be cut short")
@pytest.mark.parametrize("name", SAMPLES)
@shared_directory_settings
@given(st.data(), st.integers(0, 12) | st.just(10_000), st.text('[]<>/"*%& \n019²a-.e\0', max_size=3))
def test_any_corruption_gives_a_valid_graph_or_a_one_line_error(name, data, length, insert):
    text = SAMPLES[name]
    start = data.draw(st.integers(0, len(text)))
    try:
        raw_graph = read_graph_file(text[:start] + insert + text[start + length :], name)
    except abm.InputError as error:
        assert str(error).startswith(name) and "\n" not in str(error)
    else:
        assert all(0 <= end < len(raw_graph.ids) for end in [*raw_graph.sources, *raw_graph.targets])
        assert all(len(column) == len(raw_graph.ids) for column in raw_graph.node_attributes.values())
        assert all(len(column) == len(raw_graph.sources) for column in raw_graph.edge_attributes.values())
