import csv

import numpy as np

from appearance_models.io.tables import write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    rows = [["=1+1", -2], [" @a", np.float32(-0.25)], ['肝, "<b>"\n', np.nan], ["-", None], ["+x", np.int64(12345678)]]
    write_csv(tmp_path / "a.csv", ["=name", "value"], rows)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "value"],
            ["'=1+1", "-2"],
            ["' @a", "-0.25"],
            ['肝, "<b>"\n', ""],
            ["'-", ""],
            ["'+x", "12345678"],
        ]
