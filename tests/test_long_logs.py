"""A long log is read in halves, on two threads, and by a quicker way for short numbers."""

import random
from pathlib import Path

import pandas
import pytest
from product import analyze, joulekit, warns

ROWS = 300_000


@pytest.mark.threads
@pytest.mark.parametrize("odd_every", [None, 70_001, 1_500])
def test_every_number_is_what_python_reads(odd_every):
    rng = random.Random(1)
    texts = [f"{rng.random() * 10 ** rng.randrange(10):.{rng.randrange(10)}f}" for _ in range(ROWS)]
    texts[5000::40_000] = ["1.5e2", "-3.25", ".5", "7.", "0012.50", "9999999", "0.1234567", "1E1"]
    lines = [f"{row},{text}\n" for row, text in enumerate(texts)]
    for row in range(odd_every, ROWS, odd_every) if odd_every else ():
        lines[row] = f'{row},"{texts[row]}"\r\n\n'
    Path("log.csv").write_text("time_s,power_w\n" + "".join(lines) + "broken\n")
    joulekit("export", "log.csv", "-o", "log.parquet")
    table = pandas.read_parquet("log.parquet")
    assert table["time_s"].tolist() == list(range(ROWS))
    assert table["csv/power:raw_w"].tolist() == [float(text) for text in texts]
    last_line = Path("log.csv").read_bytes().count(b"\n")
    assert warns(analyze("log.csv"), f"the first being line {last_line}")
