"""Real public tables: the papers' own figures, and those of docs/models.md."""

from pathlib import Path

import pytest
from chips import fit, predict
from product import DATA, needs_data
from pytest import approx

pytestmark = needs_data
TABLES = DATA / "counters"
TX1 = TABLES / "rose-tx1/power_measurement_merged_global.txt"
SPLIT = TABLES / "rose-tx1/benchmark_13pc_nvidia2.txt"
MODEL_D = "8,11,13,19"
DESKTOP_COUNTERS = (
    "inst_executed,cf_executed,gld_transactions,gst_transactions,dram_read_transactions,"
    "dram_write_transactions,l2_read_transactions,l2_write_transactions,shared_load_transactions,"
    "shared_store_transactions,tex_cache_transactions,flop_count_sp_special,inst_integer,"
    "inst_fp_32,inst_fp_64"
)


def fit_tx1(*flags):
    return fit(TX1, "--split", SPLIT, *flags)


def test_the_per_frequency_models_and_equation_6():
    published = {"8,11,13,18": 4.618, "8,9,10,19": 5.732, "8,9,13,18": 5.041, MODEL_D: 4.601}
    for counters, error in published.items():
        found = fit_tx1("--kind", "per-frequency", "--counters", counters)
        assert found["test"]["mape_by_frequency"] == approx(error, abs=0.001)
    assert found["fits"][4]["frequency_mhz"] == 384
    assert found["fits"][4]["coefficients"] == approx(
        [7.720690e-01, 2.512032e-03, 9.085719e-02, -1.733867e-05, 1.951375e-05], rel=1e-6
    )


def test_the_unified_models():
    for anchor, static, error in ((76, 0.21, 8.407), (380, 0.21, 4.912), (998, 0.31, 6.829)):
        found = fit_tx1("--counters", MODEL_D, "--anchor", f"{anchor}MHz", "--static", f"{static}W")
        assert found["test"]["mape_by_frequency"] == approx(error, abs=0.001)
    idle = TX1.with_name("idle_average.txt")
    found = fit_tx1("--counters", MODEL_D, "--anchor", "384MHz", "--idle", idle)
    assert found["anchor"]["static_w"] == approx(0.2076, abs=1e-4)


def test_the_default_beats_model_d_and_adapts():
    test = fit_tx1("-o", "model.json")["test"]
    assert test["mape_by_frequency"] < 4.3 and test["mape_by_workload"] < 6
    names = {"Benchmark", *(workload["name"] for workload in test["workloads"])}
    lines = [line for line in TX1.read_text().splitlines() if line.split("\t")[1] in names]
    Path("test.txt").write_text("\n".join(lines))
    found = predict("test.txt", "--adapt")
    assert found["errors"]["mape"] < 1.7 < found["last_sample"]["mape"]


@pytest.mark.parametrize("card,bound", [("gtx980-low", 7.2), ("gtx980-high", 11), ("p100", 10.5)])
def test_desktop_gpus(card, bound):
    table = next((TABLES / "nvdvfs").glob(f"{card}*"))
    found = fit(table, "--counters", DESKTOP_COUNTERS, counts="per-row")
    assert found["kind"] == "physical" and found["cv"]["mape"] < bound


def test_cortex_a15():
    table = TABLES / "xu3-cbench/xu3_cset_perfcpu_cBench_eMMC_big.data"
    found = fit(table, "--split", table.with_name("cbench_split.data"), counts="per-row")
    assert found["test"]["mape_by_frequency"] < 4.3
    assert len(found["selection"]["candidates"]) == 12


def test_a_table_with_a_preamble_and_no_header():
    roles = ("--column", "power=1", "--column", "frequency=2", "--column", "memory-frequency=3")
    counters = ",".join(map(str, range(4, 16)))
    found = fit(TABLES / "gpm-titanx/micro_gtxtitanx.csv", *roles, "--counters", counters)
    assert found["cv"]["rows"] == 6528 and found["cv"]["mape"] < 14
