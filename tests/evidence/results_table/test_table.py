import json
import math

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labwright.core.errors import BadInput
from labwright.evidence.results_table import read_results, sheet

CLEAN = "condition,seed,loss,delta\nBase,0,0.5,-1.25\nBase,1,1234.5,2\nCafé,0,0.125,\nCafé,1,1.234,3.5\n"
ROWS = [["Base", 0, 0.5, -1.25], ["Base", 1, 1234.5, 2], ["Café", 0, 0.125, None], ["Café", 1, 1.234, 3.5]]
HEADER = ["condition", "seed", "loss", "delta"]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
OWN = """experiment,condition,seed,status,depth,momentum,lr,rows,loss
prepare,default,,ok,,,,150,
main,'=a,0,ok,3,0,0.1,,1.5
main,'=a,1,ok,3,0,0.1,,1.25
main,'=a,0,ok,3,0,0.01,,2.5
main,b,0,timeout,auto,0.9,0.1,,
main,b,1,ok,auto,0.9,0.1,,0.75
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="my results.csv", by=()):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_results(tmp_path / name, by)

    return read


def rows(table):
    return [[None if cell != cell else cell for cell in row] for row in table.frame.to_numpy().tolist()]


UNTIDY = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands spaces": GERMAN.replace("1234,5", "1\u00a0234,5"),
    "minus sign": CLEAN.replace("-", "−"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": GERMAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "titles": 'Results by condition;;;\nsep=;\n"an open quote\n;;;\n' + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "spaces": CLEAN.replace(",", " , ").replace("condition", " CONDITION").replace("seed", "Seed"),
    "NA": CLEAN.replace("0.125,", "0.125,N/A"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "index": "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "joined files": CLEAN.replace("Café,0", "condition,seed,loss,delta\nCafé,0"),
    "remark": CLEAN + "Exported on Friday\n",
    "seeds as floats": CLEAN.replace("Base,1,", "Base,1.0,"),
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_table_gives_the_clean_tables_values(read, content):
    table = read(content)

    assert list(table.frame) == HEADER
    assert table.metrics == ["loss", "delta"]
    assert rows(table) == ROWS


def test_json_and_workbooks_give_the_same(read, tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet("Data")
    for row in (["My study"], [], HEADER, *ROWS):
        page.append(row)
    book.save(tmp_path / "book.xlsx")

    assert rows(read(json.dumps(records), "a.json")) == ROWS
    assert rows(read(json.dumps({"study": "x", "rows": records}), "a.json")) == ROWS
    assert rows(read("\n".join(map(json.dumps, records)), "a.jsonl")) == ROWS
    assert rows(read(pd.DataFrame(records).to_json(), "a.json")) == ROWS
    assert rows(read(json.dumps(pd.DataFrame(records).to_dict("list")), "a.json")) == ROWS
    assert rows(read_results(tmp_path / "book.xlsx")) == ROWS

    book.copy_worksheet(page)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(BadInput, match="several sheets: Data, Data Copy"):
        read_results(tmp_path / "book.xlsx")


@given(
    values=st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=6),
    name=st.text("abzéüñß€’", min_size=1, max_size=6).map("x{}x".format),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    marks=st.sampled_from([",.", ";,", "\t,", "\t."]),
)
def test_no_encoding_or_decimal_mark_changes_a_value(tmp_path_factory, values, name, encoding, marks):
    values = [0.5, *values]
    lines = [f"condition{marks[0]}y", *(f"{name}{marks[0]}{str(value).replace('.', marks[1])}" for value in values)]
    path = tmp_path_factory.mktemp("table") / "results.csv"
    path.write_bytes("\n".join(lines).encode(encoding))

    assert rows(read_results(path)) == [[name, value] for value in values]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('condition,y\na,987\na,"1,234"\n', ["line 3", "'1,234'", "1234 or 1.234"]),
        ('condition,y\na,0.5\na,"1,234"\n', ["line 3", "ambiguous"]),
        ("condition;y\na;987\na;1.234\n", ["line 3", "'1.234'", "ambiguous"]),
        ("condition;x;y\na;0,5;1.234\n", ["line 2", "'1.234'", "ambiguous"]),
        ("condition;y\na;0,5\na;0.25\n", ["line 3", "different decimal marks"]),
        ("condition,y\na,0.5\n\na,crashed\na,0.7\n", ["line 4", "'crashed'", "'y'", "leave the cell empty"]),
        ("condition,y\na,50%\na,0.5\n", ["line 3", "percent"]),
        ("condition,y\na,1\na,inf\n", ["line 3", "infinite"]),
        ("condition,y\nBase,1\nbase,2\n", ["line 3", "'base'", "'Base' (line 2)", "case"]),
        ("condition,y\nDrug,1\nDrug.,2\n", ["line 3", "'Drug.'", "a final mark"]),
        ("condition,y\na,0,5\n", ["line 2", "3 cells", "quotes"]),
        ("condition,x,y\na,1,2\na,1", ["line 3", "2 cells"]),
        ('condition,x,y\n"a,1,2\nb,1,2\n', ["line 2", "quotation mark"]),
        ("condition,y\na,1\n,2\n", ["line 3", "no condition"]),
        ("condition,seed,y\na,0,1\na,,2\n", ["line 3", "no seed"]),
        ("condition,y\na,1\nb,2\nTotal,3\n", ["line 4", "'Total'", "summary"]),
        ("condition,y,Y\na,1,2\n", ["two columns named 'Y'"]),
        ("condition,y\na,12 ms\n", ["no column of numbers", "'12 ms'"]),
        ("condition,status,y\na,alive,1\n", ["status `ok`", "alive"]),
        ("sort,y\na,1\n", ["`condition`", "sort, y"]),
        ("1,2\n3,4\n", ["no header"]),
        ("condition,y\n", ["no rows"]),
        ("", ["empty"]),
        (OWN, ["line 5", "'=a'", "seed 0", "line 3", "--by", "lr"]),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(read, content, words):
    with pytest.raises(BadInput) as error:
        read(content)

    assert [word for word in words if word not in str(error.value)] == []


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", "[{", "not valid JSON"),
        ("a.json", "[1]", "row objects"),
        ("a.json", '{"condition": ["a", "b"], "y": [1]}', "'y' has not one value for each row"),
        ("a.xlsx", CLEAN, "not a readable"),
    ],
)
def test_a_broken_file_is_refused(read, name, content, words):
    with pytest.raises(BadInput, match=words):
        read(content, name)


def test_labwrights_own_table_keeps_parameters_apart_from_metrics(read):
    table = read(OWN, by=["LR"])

    assert table.by == ["lr"]
    assert table.metrics == ["rows", "loss"]
    assert list(table.frame["condition"].unique()) == ["default", "=a", "b"]
    assert list(table.frame["status"]) == ["ok"] * 4 + ["timeout", "ok"]
    assert math.isnan(table.frame["loss"][4])
    assert "settings of the trials: depth, momentum" in " ".join(table.notes)
    with pytest.raises(BadInput, match="line 4: 'oops' is not a number"):
        read(OWN.replace("1.25", "oops"), by=["lr"])


def test_what_was_assumed_or_ignored_is_noted(read):
    table = read("Title\ncondition,status,remark,hit\na,Done,north,50%\na,failed,south,75%\n")

    assert table.metrics == ["hit"]
    assert rows(table) == [["a", "ok", 50], ["a", "failed", None]]
    for word in ("line 2", "'remark' holds text", "in percent", "1 of 2 rows"):
        assert word in " ".join(table.notes)


def test_row_numbers_are_no_metric(read):
    table = read("condition,Run,y\na,1,0.5\na,2,0.7\nb,1,0.6\nb,2,0.9\n")

    assert (table.metrics, table.notes) == (["y"], ["Not compared, as they only label the rows: Run."])
    assert read("condition,index\na,0.5\n").metrics == ["index"]


def test_unknown_names_list_the_choices(read):
    assert read(CLEAN).find_condition(" café") == "Café"
    with pytest.raises(BadInput, match="Base, Café"):
        read(CLEAN).find_condition("other")
    with pytest.raises(BadInput, match="loss, delta"):
        read(CLEAN, by=["lr"])


def test_wide_tables_are_read_up_to_the_limit(read):
    def table(width):
        return "condition," + ",".join(f"m{n}" for n in range(width)) + "\na" + ",0.5" * width

    assert len(read(table(5000)).metrics) == 5000
    with pytest.raises(BadInput, match="limit of 10,000 columns"):
        read(table(sheet.MAX_COLUMNS))


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(sheet.MAX_MEGABYTES * 10**6 + 1)

    with pytest.raises(BadInput, match="limit of 500,000,000 bytes"):
        read_results(tmp_path / "huge.csv")
