import csv
import gzip
import io
import re
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.tables import shared_directory_settings, write_file, write_workbook

import abm
from abm import memory_limits as memory
from abm.io import tables
from abm.io.tables import detect_header, read_rows, read_table

CLEAN = "id,name,score\n007,Zoë Li,1.5\nNA,Bo,2\n12,Cy,1000.25\n"
KNOWN = ("id", "score")


def add_row_numbers(text, corner):
    head, *rows = text.splitlines()
    return "\n".join([corner + head, *(f'"{number}",{row}' for number, row in enumerate(rows, 1))])


def assert_clean(table):
    assert table.get_column("ID").tolist() == ["007", "NA", "12"]
    assert table.get_column("name").tolist() == ["Zoë Li", "Bo", "Cy"]
    assert table.get_column("score").parse_numbers().tolist() == [1.5, 2, 1000.25]


@pytest.mark.parametrize("known", [KNOWN, ()])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000"),
        CLEAN.replace("1000.25", '"1,000.25"'),
        CLEAN.replace(",", "\t").replace("id\tname\tscore", "'id'\t'name'\t'score'"),
        CLEAN.replace("Zoë Li", '"Zoë Li"').replace(",", "  \t "),
        CLEAN.replace("Zoë Li", '"Zoë Li"').replace(",", " , "),
        CLEAN.replace("id,name,score", "Id ,NAME, Score"),
        CLEAN.replace("\n", "\n\n  \n,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("score,", "score"),
        CLEAN.replace("score", "score,"),
        '# a, "b\n% c\n' + CLEAN.replace("NA", '# a, b, c, d\n# a,"b\n# checked,,\n#note\nNA'),
        "People of the town\n\n" + CLEAN,
        "People,,\nSaved by:,Ana,\n,,\n" + CLEAN,
        CLEAN.replace("NA,", "id,name,score\nNA,"),
        add_row_numbers(CLEAN, '"",'),
        add_row_numbers(CLEAN, ""),
        CLEAN + "Source: Smith, Li, and Wu, 2020\nAll rights reserved\n",
        CLEAN + ",,\nCollected by Ana in May,,\n,,\n",
        CLEAN.replace(",", " | ").replace("score", "score\n----+----+----") + "(3 rows)\n",
        "".join(
            f"|{line}|\n" for line in CLEAN.replace(",", "|").replace("score", "score\n---|---|--:").split("\n")[:-1]
        ),
        CLEAN.replace(",", ";") + "N = 3;;\n* score is a mean;;",
        CLEAN.replace("1.5", "1.5,,"),
        CLEAN.replace("\n", ",\n").replace("Bo,2,", "Bo,2"),
        "\ufeff" + CLEAN.replace("NA,", "\ufeffid,name,score\nNA\u200b,") + "\x1a",
        "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    ],
)
def test_common_dialects_give_the_same_table(text, known):
    assert_clean(read_table(write_file(text), known))


def test_gzip_and_workbooks():
    assert_clean(read_table(write_file(gzip.compress(CLEAN.encode()), "t.CSV.gz")))
    rows = [["People"], [], ["id", "name", "score"], ["007", "Zoë Li", 1.5], ["NA", "Bo ", 2], [12, "Cy", 1000.25]]
    table = read_table(write_workbook(people=[[None, *row] for row in rows]))
    assert_clean(table)
    assert table.locate_row(1) == "t.xlsx, sheet 'people', row 5"


@pytest.mark.parametrize("note", [["Source: Smith", 2020], ["Collected by Ana in May"]])
def test_note_below_sheet_is_skipped(note):
    rows = [*csv.reader(CLEAN.splitlines()), [], note]
    assert_clean(read_table(write_workbook(people=[[None, *row] for row in rows])))


@pytest.mark.parametrize(
    "last", ["Maria de la Cruz,,", "\nDi Wu,,", "Notes on a Scandal: A Novel,Di,3", '5,Di,"see\nNote: below"']
)
def test_last_data_row_is_not_taken_for_a_note(last):
    text = "id,name,score\nAna Li,a,1\nBo Wu,b,2\n" + last
    assert read_table(write_file(text), KNOWN).get_first_rows(9)[2:] == list(csv.reader(io.StringIO(last.strip())))


@pytest.mark.parametrize(
    "top",
    [
        'ResponseId,score\nResponse ID,Your score\n"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"',
        "ResponseId,score\nResponse ID,Your score",
        "Respondent ID,score\n,Response",
        "V1,score\nResponseID,Vaccines are safe.",
    ],
)
def test_survey_label_rows_are_skipped(top):
    assert read_table(write_file(top + "\nR_1,7\nR_2,1\n"), KNOWN).get_first_rows(9) == [["R_1", "7"], ["R_2", "1"]]


def test_text_answer_and_braces_are_data():
    table = read_table(write_file('id,score,text\nR_1,No answer,"a, b"\nR_2,1,c\nR_3,2,{}\n'), KNOWN)
    assert table.get_column("text").tolist() == ["a, b", "c", "{}"]


@pytest.mark.parametrize(("cells", "ambiguous"), [(["1.000", 250], "1.000"), (["1,5", 2.125], "2.125")])
def test_ambiguous_decimal_point_in_workbook_is_rejected(cells, ambiguous):
    def read_scores(cells):
        return (
            read_table(write_workbook(t=[["id", "score"], *enumerate(cells)]))
            .get_column("score")
            .parse_numbers()
            .tolist()
        )

    assert read_scores([1.125, 250, 12.0, "12.0"]) == [1.125, 250, 12, 12]
    with pytest.raises(abm.InputError, match=f"score is '{ambiguous}'.* may mark decimals or thousands"):
        read_scores(cells)


@pytest.mark.filterwarnings("error")
def test_workbook_cells_are_read_as_text_without_warnings():
    cells = [1, True, 0, False, 2.0, 2.5, 1e16, " a ", date(2020, 1, 2), datetime(2020, 1, 2, 3, 4)]
    expected = ["1", "True", "0", "False", "2", "2.5", "1.00000000000000e+16", "a"]
    table = read_table(write_workbook(t=[["id", "score"], *enumerate(cells)]), KNOWN)
    assert table.get_column("score").tolist() == [*expected, "2020-01-02 00:00:00", "2020-01-02 03:04:00"]


def test_one_of_several_sheets_must_be_named():
    path = write_workbook(Notes=[["a"]], Edges=[["b"]])
    assert read_rows(path, "notes").get_first_rows(1) == [["a"]]
    assert read_rows(path, default_sheets=["edges"]).get_first_rows(1) == [["b"]]
    with pytest.raises(abm.InputError, match=r"several sheets: 'Notes', 'Edges'\. Name one in the\.key"):
        read_rows(path, sheet_key="the.key")


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1 2\n3 4\n", ["1", "2"], 2),
        ("1 2 0,5\n3 4 1,5\n", ["1", "2", "3"], 2),
        ("a,b\n1,2\n", ["a", "b"], 1),
        ("ana,bo\nbo,cy\n", ["1", "2"], 2),
        ("ana,bo,NA\nbo,cy,1\n", ["1", "2", "3"], 2),
        ("#vote,#tax\n#tax,#law\n", ["1", "2"], 2),
        ("A list of ties\n1 2\n3 4\n", ["1", "2"], 2),
        ("# id\tscore\n1\t2\n", ["id", "score"], 1),
        ("id\nAna Li\nBo Wu\n", ["id"], 2),
    ],
)
def test_header_is_detected_from_cells(text, names, rows):
    table = detect_header(read_rows(write_file(text)), KNOWN)
    assert (table.names, len(table)) == (names, rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        (",,\n,,\n", "it is empty"),
        (b"1\0,\x002\0", "line 1: this is not text in UTF-8, UTF-16 or Windows-1252"),
        ("id,score\n1,2\n2,1\nTotal,3\n", "line 4: this looks like a row of totals"),
        (b"id,score\n\x81,1\n", "t.csv: this is not text in UTF-8"),
        ("who,score\nName,How much do you agree?\na,1\n", "line 2: 'Name', 'How much do you agree?' looks like"),
        ("id,score\nWho are you?,Is it safe?\nana,yes\n", "looks like question texts"),
        ("id,score\n1,2\n2,1\nSource: Li,2020\n", "line 4: 'Source: Li 2020' looks like a note"),
        ("ana,1\nbo,2\nid,3\ncy,4\n", "line 1: this looks like data, but the header (id, 3) is below it"),
        ('id,score,text\n1,2,"cut\n2,3,x\n3,4,6 foot 2"\n', "line 2: a quote opens here and encloses lines"),
        ('id,score\n"ana,2\nbo,3\n"cy",4\n', "line 2: a quote opens here and is never closed"),
        (CLEAN + "\n13,Di", "line 6: '13,Di' has 2 cells, where other rows have 3"),
        (CLEAN.replace(",2", ',"2'), "line 3: a quote opens"),
        ("# c\nTitle\n" + CLEAN.replace("Bo,2", '"B\no",2\n\n,,\n5,Di,high'), "line 9: score is 'high'"),
        (CLEAN.replace("1.5", "inf"), "line 2: score is 'inf'"),
        ("id\tscore\n1\t1,234\n", "line 2: score is '1,234'. The comma may mark decimals or thousands"),
        (CLEAN.replace("score", "scores"), "no column 'score'. Did you mean 'scores'?"),
        (CLEAN.replace("name", "Score"), "2 columns called 'score'"),
        ("ana,bo\ncy,di\n", "line 1: is 'ana', 'bo' a header, or the first row of data? Set the.key"),
        ("1,2\n2,3,1\n3,4,1\n", "the row 1, 2 at the top has 2 cells"),
    ],
)
def test_error_names_line_and_cause(text, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        detect_header(read_rows(write_file(text)), KNOWN, key="the.key").get_column("score").parse_numbers()


def test_missing_numbers_are_nan():
    assert np.isnan(read_table(write_file("id,score\n1,\n2,NA\n3,n/a\n")).get_column("score").parse_numbers()).all()


def test_size_limit_applies_to_decompressed_file(monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 1000)
    with pytest.raises(abm.InputError, match="the limit for such a file is 1,000"):
        read_table(write_file(gzip.compress(b"1,2\n" * 1000), "t.gz"))


CELL = st.text('ab1 ,;."\né', max_size=5).map(lambda text: f"x{text}".strip())


@shared_directory_settings
@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=6), st.sampled_from(",;\t|"), st.booleans())
def test_csv_writer_output_round_trips(rows, separator, quote_all):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=int(quote_all)).writerows([("id", "name", "score"), *rows])
    # A cell whose lines all look like rows is ambiguous.
    assume(not any("\n" in "".join(row) and separator in "".join(row) for row in rows))
    assert read_table(write_file(text.getvalue()), KNOWN).get_first_rows(9) == [list(row) for row in rows]


@settings(shared_directory_settings, max_examples=300)
@given(st.text('a1,;\t "#{}\n\n', max_size=25), st.sampled_from(["t.csv", "t.txt", "t.xlsx", "t.parquet"]))
def test_any_text_gives_table_or_input_error(text, name):
    try:
        table = detect_header(read_rows(write_file(text, name)), ["a"])
        assert all(name in table.locate_row(row) for row in range(len(table)))
        assert len(table.get_column_at(0).parse_numbers()) == len(table)
    except abm.InputError as error:
        assert name in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("row", [["é", "a"], ["Zoë", "José"], ["€5", "½"], ["ÉÈ", "O\u2019Neil"], ["Ç", "£"]])
def test_short_files_are_decoded(row, encoding):
    assert read_rows(write_file(";".join(row).encode(encoding))).get_first_rows(2) == [row]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("first_cell", ["# 1 issue", "% of pay", "#-tag", "Note: to self", "N = 3", "Why ask me?"])
@pytest.mark.parametrize("index", [0, 1, 2])
def test_full_row_is_data(first_cell, index, separator):
    rows = [["fine", "green", "7"], ["ok", "blue", "1"]]
    rows.insert(index, [first_cell, "blue", "Refused"])
    text = "".join(separator.join(row) + "\n" for row in [["text", "party", "score"], *rows])
    table = read_table(write_file(text), KNOWN)
    assert (table.get_first_rows(9), table.notes) == (rows, ())


@pytest.mark.parametrize("text_index", [0, 1, 2])
@pytest.mark.parametrize("later_text", ["plain", 'a "word" here', '"another one', 'six foot 2"'])
def test_stray_quote_in_tsv_loses_no_row(text_index, later_text):
    rows = [["id", "score"], ["a", "1"], ["b", "2"], ["c", "3"]]
    for row, text in zip(rows, ["text", '"It is cut o...', "plain", later_text], strict=True):
        row.insert(text_index, text)
    assert read_table(write_file("\n".join(map("\t".join, rows)), "t.tsv"), KNOWN).get_first_rows(9) == rows[1:]


def test_stray_quote_in_last_csv_column_loses_no_row():
    table = read_table(write_file('id,text\na,"It is cut\nb,a "word"\nc,"two\nlines, here"\n'), KNOWN)
    assert (table.get_column("text").tolist(), table.notes) == (['"It is cut', 'a "word"', "two\nlines, here"], ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "People,\n# a\n\nid,score\n1,2\n#b\n,\n3,4\n\nNote: c\nd e f\n",
            {"title": 1, "comment": 2, "blank": 3, "note": 2},
        ),
        ("People,\nid,score\n1,2\nid,score\n3,4\n", {"title": 1, "repeated header": 1}),
        ("# a b c\n# id score\n1 2\n # 5\n3 4 # five\n", {"comment": 2}),
        ('id,score\nResponse ID,"Two\nlines"\n1,2\n3,4\n', {"question text": 1}),
        ("id,score,\n1,2\n3,4\n", {}),
    ],
)
def test_every_skipped_line_is_counted(text, expected):
    table = read_table(write_file(text), KNOWN)
    assert (table.get_first_rows(9), table.skipped) == ([["1", "2"], ["3", "4"]], expected)


def test_workbook_counts_skipped_rows():
    rows = [["People"], [], ["id", "score"], [1, 2], ["# checked"], [3, 4], [], ["Source: Li"]]
    table = read_table(write_workbook(t=rows), KNOWN)
    assert (len(table), table.skipped) == (2, {"title": 1, "blank": 2, "comment": 1, "note": 1})


def test_nodexl_column_groups_are_skipped():
    rows = [[None, None, "Visual Properties", "Labels"], ["Vertex 1", "Vertex 2", "Color", "Label"], ["a", "b"]]
    table = read_table(write_workbook(Edges=rows))
    assert (table.names[:2], len(table)) == (["vertex 1", "vertex 2"], 1)


def test_empty_chart_sheet_is_ignored():
    book = openpyxl.load_workbook(path := write_workbook(t=list(csv.reader(CLEAN.splitlines()))))
    book.create_chartsheet("Chart", 0)
    book.save(path)
    assert_clean(read_table(path))


def test_workbook_with_a_distant_cell_is_rejected():
    book = openpyxl.load_workbook(path := write_workbook(t=[["id"], [1]]))
    book["t"]["XFD1048576"] = "x"
    book.save(path)
    with pytest.raises(abm.InputError, match=r"t\.xlsx.* limit"):
        read_table(path)


def test_memory_check_allows_for_short_rows(monkeypatch):
    """An edge list of numbers needs more than 7 times its size, and long text less than 5."""
    edges, posts = "123456,654321\n" * 1000, f"1,2,{'x' * 135}\n" * 100
    monkeypatch.setattr(memory, "_list_remaining_quotas", lambda: [7 * len(edges)])
    assert len(read_rows(write_file(posts))) == 100
    with pytest.raises(abm.InputError, match=r"Reading t\.csv needs about"):
        read_rows(write_file(edges))
