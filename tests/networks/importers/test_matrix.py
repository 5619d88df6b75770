import pytest
from support.networks import get_arc_weights, read_tables

MATRIX = {("a", "b"): 1, ("b", "c"): 2, ("c", "a"): 1}


def test_a_matrix_may_have_its_diagonal_crossed_out_and_a_note_below():
    assert get_arc_weights(read_tables(",a,b,c\na,X,1,0\nb,0,X,2\nc,1,0,X\n,,,\nSource: Ana,,,\n")) == MATRIX


@pytest.mark.parametrize(
    "text",
    [
        '"","a","b","c"\n"a",0,1,NA\n"b",0,0,2\n"c",1,0,0\n',
        '"a" "b" "c"\n"a" 0 1 0\n"b" 0 0 2\n"c" 1 0 0\n',
        "Friends;;;\nname;c;a;b\na;;;1\nb;2,0;;\nc;;1;\n",
        "a,b,c\n0,1,0\n0,0,2\n1,0,0\n",
        "a,0,1,0\nb,0,0,2\nc,1,0,0\n",
    ],
)
def test_matrices_as_programs_write_them(text):
    assert get_arc_weights(read_tables(text)) == MATRIX


@pytest.mark.parametrize("head", [",1,2,3\n", ",X1,X2,X3\n", "id,1,2,3\n", "", None])
def test_matrices_with_numbers_for_labels(head):
    text = "0,1,0\n0,0,1\n0,0,0\n" if head is None else head + "1,0,1,0\n2,0,0,1\n3,0,0,0\n"
    network = read_tables(text)
    assert (get_arc_weights(network), network.weighted) == ({(1, 2): 1, (2, 3): 1}, False)
