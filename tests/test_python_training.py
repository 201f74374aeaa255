"""joulekit.model.table."""

import binding
import pytest
from pytest import approx
from test_model_table import board, count, wave

jk = binding.package()


def test_recordings_become_a_table_that_can_be_fitted():
    count(board(origin="simulated"), "ops", wave).save("a.jk")
    table = jk.model.table({"app": ["a.jk"]}, "t.csv", window="200ms", end="4s")
    assert (table.rows, table.counters, table.origin) == (20, ["ops"], "simulated")
    assert table.to_dict()["workloads"] == {"app": 20}
    assert jk.model.fit("t.csv").fits[0].coefficients == approx([2, 3], rel=0.01)
    with pytest.raises(jk.Error, match="no counters"):
        jk.model.table(board().save("b.jk"), "u.csv")
