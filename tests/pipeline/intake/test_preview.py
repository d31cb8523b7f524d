"""What a user is shown of their files before a study starts."""

from labwright.pipeline.intake.preview import preview_inputs

NAMES = ("Ada Lovelace", "Alan Turing", "Grace Hopper", "Mary Cartwright")


def preview(tmp_path, header, rows):
    (path := tmp_path / "trial.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return preview_inputs([path], [])


def test_it_is_the_same_whatever_the_treatment_did(tmp_path):
    def trial(effect):
        rows = (
            f"{('drug', 'placebo')[n % 2]},{n + effect * (n % 2)}.5,{'ny'[n % 2 if effect else n // 6]}"
            for n in range(12)
        )
        return preview(tmp_path, "arm,pain,cured", rows)

    assert trial(0) == trial(100)
    assert [(each.holds, each.labels) for each in trial(0).columns][:2] == [
        ("labels", ["drug", "placebo"]),
        ("numbers", []),
    ]


def test_a_column_for_each_group_shows_none_of_its_outcomes(tmp_path):
    found = preview(tmp_path, "control,drug", ["severe,cured", "mild,mild"] * 4)
    assert [each.labels for each in found.columns] == [[], []]


def test_it_names_the_columns_that_identify_people_and_none_of_their_values(tmp_path):
    found = preview(tmp_path, "Patient,Patient name,pain", (f"{n % 4},{NAMES[n % 4]},{n}.5" for n in range(12)))
    assert [(each.identifies == "surely", each.names_units) for each in found.columns] == [
        (False, True),
        (True, False),
        (False, False),
    ]
    assert "Lovelace" not in found.model_dump_json()


def test_a_damaged_workbook_is_named(tmp_path):
    (path := tmp_path / "diary.xlsx").write_bytes(b"PK and no more")
    assert preview_inputs([path], []).problems == [f"{path} cannot be read as a table with rows."]
