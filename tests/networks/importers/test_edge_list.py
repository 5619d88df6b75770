import re
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.networks import EDGES, NODES, ROWS, TIES, build_network, get_arc_weights, read_tables
from support.tables import shared_directory_settings, write_file, write_workbook

import abm


@pytest.mark.parametrize(
    "text",
    [
        EDGES,
        ROWS,
        "% asym positive\n% 4 4 4\n" + ROWS.replace(",", "\t").replace("\n", " 1234567890\n").replace("\t", " "),
        "# Directed graph\n# FromNodeId\tToNodeId\n" + ROWS.replace(",", "\t"),
        "Who follows whom,,\n,,\nFrom,To,Weight\n" + ROWS,
        "user_a,user_b,weight\n" + ROWS,
        "Friends, wave 2\nwho,whom,weight\n" + ROWS,
        "Friends,,2020\nwho,whom,weight\n" + ROWS,
        ROWS.replace(",", " ").replace("0.5", "0.5 # checked") + "Source: Smith and Li 2020\n",
        "#\tfrom\tto\tweight\n"
        + "".join(f"{index},{row}\n" for index, row in enumerate(ROWS.split(), 1)).replace(",", "\t"),
        "weight,Target,note,Source\n0.5,2,x,1\n2,3,x,2\n3,1,x,100000\n1,1,x,3\n",
        '"","from","to","weight"\n"1",1,2,0.5\n"2",2,3,2\n"3",1e+05,1,3\n"4",3,1,1\n',
        '"V1" "V2" "weight"\n"1" 1 2 0.5\n"2" 2 3 2\n"3" 1e+05 1 3\n"4" 3 1 1\n',
        "source;target;weight\n1.0;2;0,5\n2;3,0;2\n100000;1.0;3\n3;1;1\n",
        re.sub(r"(\d+),(\d+),(.*)", r"\1 \2 {'weight': \3}", ROWS),
        "1 2 {'a': 'b c', 'weight': np.float64(0.5)}\n2 3 {'weight': 2, 'b': {}}\n100000 1 {'weight': 3}\n3 1 {}\n",
        "".join(" ".join(f"{float(cell):.18e}" for cell in row.split(",")) + "\n" for row in ROWS.split()),
    ],
)
def test_edge_lists_as_programs_write_them(text):
    network = read_tables(text)
    assert get_arc_weights(network) == TIES
    assert network.names["id"].tolist() == [1, 2, 3, 100000]


@pytest.mark.parametrize("text", ["% sym unweighted\n1\t2\n", "Source,Target,Type\n1,2,Undirected\n"])
def test_a_table_can_say_that_it_is_undirected(text):
    assert get_arc_weights(read_tables(text, direction=None)) == {(1, 2): 1, (2, 1): 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id3,id1\nid1,id2\n", {("id3", "id1"), ("id1", "id2")}),
        ("node1,node2\nnode2,node3\n", {("node1", "node2"), ("node2", "node3")}),
        ("node1,node2\n1,2\n", {(1, 2)}),
        ("0,1\nana,bo\n", {("ana", "bo")}),
        ("a b\nb c\n* c\n", {("a", "b"), ("b", "c"), ("*", "c")}),
        (",0,1\n0,5,6\n1,6,7\n2,7,5\n", {(5, 6), (6, 7), (7, 5)}),
        ("Friends, wave 2\nwho,whom\n1,2\n", {(1, 2)}),
        ("0,1\n1,2\n", {(0, 1), (1, 2)}),
        ("id_a,id_b,2020\n1,2,5\n", {(1, 2)}),
    ],
)
def test_a_header_is_no_tie_and_a_tie_is_no_header(text, expected):
    assert set(get_arc_weights(read_tables(text))) == expected


def test_ids_are_preserved():
    ids = ["007", "7", "NA", "1234567890123456789", "1234567890123456788", "Zoë", "=1+1"]
    text = "source,target\n" + "".join(f"{name},Zoe\u0308\n" for name in ids)
    scenario = {"network": {"path": write_file(text), "direction": "mutual"}, "steps": 1, "replicates": 1}
    assert abm.run(scenario).agents["id"].tolist() == ids


@pytest.mark.parametrize(
    ("text", "network", "expected"),
    [
        ("ana,bo\ncy,di\n", {"header": False}, {("ana", "bo"): 1, ("cy", "di"): 1}),
        ("ana,bo\ncy,di\n", {"header": True}, {("cy", "di"): 1}),
        ("year,who,whom\n2020,1,2\n", {"source": "Whom", "target": "who"}, {(2, 1): 1}),
        ("9 1 2 5\n", {"source": 2, "target": 3, "weight": 4}, {(1, 2): 5}),
        ("1 2 1082040961\n", {"weight": False}, {(1, 2): 1}),
        ("0 1 2\n1 0 3\n2 3 0\n", {"layout": "edges"}, {(0, 1): 2, (1, 0): 3}),
        ("0 2\n0 0\n", {"layout": "matrix"}, {(1, 2): 2}),
    ],
)
def test_a_setting_resolves_what_is_ambiguous(text, network, expected):
    assert get_arc_weights(read_tables(text, **network)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ana,bo\ncy,di\n", "Set network.header to true"),
        ("year,who,whom\n2020,1,2\n", "name them in network.source and network.target"),
        ("target,weight\n1,2\n", "Head them source and target"),
        (",target,weight\n0,1,2\n", "needs two columns of ids"),
        ("".join(f"{row} 5 {row % 3}\n" for row in range(1, 20)), "network.source and network.target"),
        ("0 1 2\n1 0 3\n2 3 0\n", 'Set network.layout to "edges" or "matrix"'),
        ('{"nodes": [1, 2],\n"links": [1, 2]}', "holds JSON"),
        ("0 1 2 3\n1 2 3\n2 3\n3\n", "has no regular columns"),
        ("t,u,v\n5,1,2\n", "network.source and network.target"),
        ("source,target\n", "only a header"),
        ("% bip unweighted\n1 1\n", "is bipartite"),
        (EDGES + "4,5,-2\n", "line 6: the edge from 4 to 5 has the weight '-2'"),
        (EDGES + "4,5,NA\n", "line 6: the edge from 4 to 5 has the weight 'NA'"),
        (EDGES + "4,5,\n", "line 6: weight is empty"),
        (EDGES + "4,,1\n", "line 6: target is empty"),
        (EDGES + "4,NA,1\n", "line 6: target is 'NA'. If the id is unknown"),
        (EDGES + "#4,5,1\n", "line 6: source is '#4'. If the line is a comment"),
        (EDGES + "1.000,5,1\n", "line 6: source is '1.000'. The point may mark decimals or thousands"),
        (EDGES + "1.23457E+18,5,1\n", "has lost digits"),
        (EDGES + "Total,,6.5\n", "line 6: this looks like a row of totals"),
        (",,b,c\n,0,1,0\nb,0,0,2\nc,1,0,0\n", "A label of the matrix is empty"),
        (",a,b,\na,0,1,0\nb,0,0,2\n,1,0,0\n", "A label of the matrix is empty"),
        ("id,a,,c\na,0,1,0\nb,0,0,2\nc,1,0,0\n", "A label of the matrix is empty"),
        ("a,,c\n0,1,0\n0,0,1\n1,0,0\n", "A label of the matrix is empty"),
        (",a,b,c\na,0,1,0\nb,0,0,2\n", "has 2 rows and 3 columns"),
        (",a,b,x\na,0,1,0\nb,0,0,2\nc,1,0,0\n", "no row has the label of the columns x"),
        (",a,b,c\na,0,1,0\nb,0,0,x\nc,1,0,0\n", "line 3: c is 'x'"),
        (",a,b,c\na,0,1,0\nb,0,0,-1\nc,1,0,0\n", "line 3: the edge from b to c has the weight '-1'"),
    ],
)
def test_an_error_in_a_table_of_ties_is_named(text, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        read_tables(text)


NAME = st.integers(-3, 30) | st.sampled_from(["007", "Zoë", "a b", "x,y", "1234567890123456789"])
ARCS = st.dictionaries(st.tuples(NAME, NAME).filter(lambda ends: ends[0] != ends[1]), st.floats(1e-9, 1e9), min_size=1)


@settings(shared_directory_settings, max_examples=25)
@given(ARCS, st.sampled_from([{"sep": ","}, {"sep": "\t"}, {"sep": ";", "decimal": ",", "float_format": "%.17e"}]))
def test_what_pandas_writes_round_trips(arcs, dialect):
    graph = nx.DiGraph([(*ends, {"weight": weight}) for ends, weight in arcs.items()])
    expected = {(str(u), str(v)): weight for (u, v), weight in arcs.items()}
    for frame in (nx.to_pandas_edgelist(graph), nx.to_pandas_adjacency(graph)):
        assert {
            (str(u), str(v)): w for (u, v), w in get_arc_weights(read_tables(frame.to_csv(**dialect))).items()
        } == expected


@settings(shared_directory_settings, max_examples=150)
@given(st.sampled_from([EDGES, ",a,b\na,0,1\nb,1,0\n", "1 2 {'weight': 2}\n2 3 {}\n", NODES]), st.data())
def test_any_corruption_gives_a_network_or_an_input_error(text, data):
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 30))
    corrupted = text[:start] + data.draw(st.text(',;" \n0a-{}', max_size=3)) + text[start + length :]
    try:
        network = read_tables(EDGES, corrupted or " ") if text == NODES else read_tables(corrupted, weight=None)
    except (abm.InputError, abm.ScenarioWarning) as error:
        assert ".csv" in str(error)
    else:
        assert network.size == len(set(network.names["id"])) > 0


VARIATIONS = {
    "separator": st.sampled_from([",", ";", "\t", ", ", " ; "]),
    "end": st.sampled_from(["\n", "\r\n"]),
    "start": st.sampled_from(["", "\ufeff"]),
    "title": st.sampled_from([[], [["Friends at school"]], [["Friends, wave 2"], []], [["Saved by:", "Ana"]]]),
    "note": st.sampled_from([[], [["Source: Li, 2020"]], [[], ["Collected by Ana in May"]], [["N = 4"], []]]),
    "names": st.sampled_from([("source", "target"), ("From", "TO")]),
    "id": st.sampled_from(["{}", "p{}", "Ana Li{}"]),
    **dict.fromkeys(("padded", "quoted", "row_numbers", "trailing", "gaps", "workbook"), st.booleans()),
}


@settings(shared_directory_settings, max_examples=100)
@given(st.fixed_dictionaries(VARIATIONS))
def test_any_mix_of_the_ways_that_people_save_tables_gives_the_clean_network(variation):
    separator, format_id = variation["separator"], variation["id"].format
    point = "," if ";" in separator else "."
    rows = [[*variation["names"], "weight"]]
    rows += [[format_id(u), format_id(v), str(weight).replace(".", point)] for (u, v), weight in TIES.items()]
    rows = [
        [str(index or "")] * variation["row_numbers"] + row + [""] * variation["trailing"]
        for index, row in enumerate(rows)
    ]
    width = len(rows[0]) * variation["padded"]
    rows[2:2] = [[]] * variation["gaps"]
    rows = [row + [""] * (width - len(row)) for row in [*variation["title"], *rows, *variation["note"]]]
    quote = '"{}"'.format if variation["quoted"] else str
    text = variation["start"] + "".join(separator.join(map(quote, row)) + variation["end"] for row in rows)
    path = write_workbook(ties=rows) if variation["workbook"] else write_file(text)
    splits_cells = "," in separator and not (variation["quoted"] or variation["workbook"])
    if splits_cells and variation["padded"] and variation["note"] == [["Source: Li, 2020"]]:
        # Split at its comma and padded, the note is indistinguishable from a tie with no weight.
        with pytest.raises(abm.InputError, match=f"line {len(rows)}: "):
            build_network(path=path, direction="listens_to")
        return
    actual = get_arc_weights(build_network(path=path, direction="listens_to"))
    assert {(str(u), str(v)): each for (u, v), each in actual.items()} == {
        (format_id(u), format_id(v)): each for (u, v), each in TIES.items()
    }


def test_ids_that_differ_only_in_letter_case_get_a_warning():
    Path("ties.csv").write_text("source,target\nZoë,Bo\nBo,ZOË\n", encoding="utf-8")
    with pytest.warns(abm.ScenarioWarning, match="only in letter case, such as 'Zoë' and 'ZOË'"):
        assert build_network(path="ties.csv", direction="mutual").size == 3
