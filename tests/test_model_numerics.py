"""Least squares, NNLS, PCA, clustering and the searches, against numpy and SciPy."""

import itertools

import chips
import numpy as np
import pytest
from chips import design, fit, mape, rows_of
from pytest import approx
from scipy import optimize, stats
from scipy.cluster import hierarchy


def random_table(seed, counters=None, workloads=5, scaled=True):
    """One clock setting; correlated counters of wildly different sizes; some lower the power."""
    random = np.random.default_rng(seed)
    counters = counters or int(random.integers(1, 9))
    workload = np.repeat(np.arange(workloads), random.integers(12, 30, workloads))
    mixing = np.eye(counters) + 0.5 * random.random((counters, counters))
    x = random.random((workloads, counters))[workload] + random.random((len(workload), counters))
    x = x @ mixing
    power = 80 + x @ random.normal(1, 1.5, counters) + random.normal(0, 1, len(x))
    x *= 10.0 ** random.integers(-6, 10, counters) if scaled else 1
    names = [f"c{i}" for i in range(counters)]
    table = {"workload": np.array([f"w{i}" for i in workload]), **dict(zip(names, x.T))}
    return {**table, "power_w": power}, names


def lstsq(x, y):
    scale = np.linalg.norm(x, axis=0)
    return np.linalg.lstsq(x / scale, y, rcond=1e-12)[0] / scale


def left_out_errors(table, names):
    """Each workload's absolute percentage errors under the fit to the others."""
    x, y = design(table, names), table["power_w"]
    outs = [table["workload"] == name for name in np.unique(table["workload"])]
    return [100 * np.abs(x[out] @ lstsq(x[~out], y[~out]) / y[out] - 1) for out in outs]


def score(table, names, criterion="error"):
    if criterion.endswith("correlation"):
        r = np.abs(np.corrcoef([table[n] for n in names]))[np.triu_indices(len(names), 1)]
        return r.max() if criterion == "max-correlation" else r.mean()
    errors = left_out_errors(table, names)
    mean, square = (np.mean([np.mean(e**k) for e in errors]) for k in (1, 2))
    return mean if criterion == "error" else np.sqrt(square - mean**2)


@pytest.mark.parametrize("seed", range(12))
def test_least_squares_and_its_errors(seed):
    table, names = random_table(seed)
    found = fit(table, "--kind", "per-frequency", "--counters", ",".join(names))
    x, y = design(table, names), table["power_w"]
    assert found["fits"][0]["coefficients"] == approx(lstsq(x, y), rel=1e-8, abs=0)
    errors = left_out_errors(table, names)
    assert found["cv"]["mape"] == approx(np.concatenate(errors).mean())
    assert found["cv"]["mape_by_workload"] == approx(np.mean([e.mean() for e in errors]))
    assert [w["worst_pct"] for w in found["cv"]["workloads"]] == approx([e.max() for e in errors])
    assert found["train"]["rmse_w"] == approx(np.sqrt(np.mean((x @ lstsq(x, y) - y) ** 2)))

    refits = [
        lstsq(x[table["workload"] != w], y[table["workload"] != w])
        for w in np.unique(table["workload"])
    ]
    half = stats.t.ppf(0.975, 4) * np.sqrt(4 * np.var(refits, axis=0))
    assert np.diff(found["fits"][0]["intervals"]).ravel() == approx(2 * half, rel=1e-4, abs=0)
    inverse = np.linalg.inv(np.atleast_2d(np.corrcoef(x[:, 1:].T)))
    assert found["collinearity"]["inflation"] == approx(np.diag(inverse))


@pytest.mark.parametrize("seed", range(6))
def test_dependent_counters_get_the_shortest_solution(seed):
    table, names = random_table(seed, counters=4, scaled=False)
    table |= {"sum": table["c0"] + 2 * table["c1"], "rest": 100 - table["c2"]}
    names += ["sum", "rest"]
    found = fit(table, "--kind", "per-frequency", "--counters", ",".join(names))
    assert found["fits"][0]["coefficients"] == approx(lstsq(design(table, names), table["power_w"]))
    assert [(c["name"], c["fault"]) for c in found["faulty_counters"]] == [
        ("sum", "collinear"),
        ("rest", "collinear"),
    ]


def test_non_negative_least_squares():
    zeros, weightings = 0, set()
    for seed in range(24):
        table, names = random_table(seed)
        table["power_w"] = np.abs(table["power_w"] - 70) + 1 if seed % 2 else table["power_w"]
        found = fit(table, "--kind", "physical", "--counters", ",".join(names))
        x, y = design(table, names), table["power_w"]
        sizes = np.array([np.sum(table["workload"] == w) for w in table["workload"]])
        weighting = next(t["weights"] for t in found["tried"] if t["chosen"])
        weights = {"rows": y**0, "workloads": 1 / sizes, "relative": 1 / sizes / y**2}[weighting]
        scale, root = np.linalg.norm(x, axis=0), np.sqrt(weights)
        expected = optimize.nnls(x / scale * root[:, None], y * root)[0] / scale
        assert found["fits"][0]["coefficients"] == approx(expected, rel=1e-6, abs=0), seed
        zeros += np.sum(expected == 0)
        weightings.add(weighting)
    assert zeros > 20 and len(weightings) == 3


@pytest.mark.parametrize("seed", range(12))
def test_components_and_clusters(seed):
    workloads, k = (6, 15, 40)[seed % 3], 2 + seed % 5
    table, names = random_table(seed, counters=(3, 8, 20, 50)[seed % 4], workloads=workloads)
    found = chips.cluster(table, "-k", k, "--variance", "90%")
    each = [rows_of(table, table["workload"] == f"w{i}") for i in range(workloads)]
    z = stats.zscore([[own[name].mean() for name in names] for own in each])
    u, s, _ = np.linalg.svd(z, full_matrices=False)
    shares = s**2 / np.sum(s**2)
    kept = np.searchsorted(np.cumsum(shares), 0.9) + 1
    scores = (u * s)[:, :kept]
    assert found["variance_shares"] == approx(shares, abs=1e-9) and found["components"] == kept
    assert np.abs([w["scores"] for w in found["workloads"]]) == approx(np.abs(scores), abs=1e-8)
    linkage = hierarchy.linkage(scores, "ward")
    assert np.array(found["linkage"]) == approx(linkage)
    ours = np.array([w["cluster"] for w in found["workloads"]])
    theirs = hierarchy.fcluster(linkage, k, "maxclust")
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)
    for number, name in enumerate(found["chosen"]):
        distances = np.linalg.norm(scores - scores[ours == number].mean(0), axis=1)
        assert ours[int(name[1:])] == number
        assert distances[int(name[1:])] == approx(distances[ours == number].min())


def search(table, method, *flags):
    found = fit(table, "--kind", "per-frequency", "--select", method, "--max-counters", 3, *flags)
    return found["counters"]


def shrink(table, names, criterion="error"):
    while len(names) > 1:
        fewer = min(
            itertools.combinations(names, len(names) - 1),
            key=lambda own: score(table, own, criterion),
        )
        if len(names) <= 3 and score(table, names, criterion) < 0.999 * score(
            table, fewer, criterion
        ):
            break
        names = fewer
    return list(names)


@pytest.mark.parametrize("criterion", ["error", "deviation"])
@pytest.mark.parametrize("seed", range(3))
def test_forward_and_backward(seed, criterion):
    table, names = random_table(seed, counters=7)
    chosen, cost = [], np.inf
    for _ in range(3):
        own, name = min((score(table, [*chosen, n], criterion), n) for n in set(names) - {*chosen})
        if own >= 0.999 * cost:
            break
        chosen, cost = [*chosen, name], own
    assert search(table, "forward", "--criterion", criterion) == chosen
    assert search(table, "backward", "--criterion", criterion) == shrink(table, names, criterion)


@pytest.mark.parametrize("seed", range(3))
def test_exhaustive_scores_the_hundred_with_least_squared_error(seed):
    table, names = random_table(seed, counters=14)

    def squares(own):
        x = design(table, own)
        return np.sum((x @ lstsq(x, table["power_w"]) - table["power_w"]) ** 2)

    finalists = sorted(itertools.combinations(names, 3), key=squares)[:100]
    best = min(finalists, key=lambda own: score(table, own))
    assert search(table, "exhaustive") == shrink(table, best)


@pytest.mark.parametrize("criterion", ["max-correlation", "mean-correlation"])
def test_criteria_of_correlation(criterion):
    table, names = random_table(5, counters=12)
    least = min(score(table, own, criterion) for own in itertools.combinations(names, 3))
    assert score(table, search(table, "exhaustive", "--criterion", criterion), criterion) == approx(
        least
    )
    first, second, third = search(table, "forward", "--criterion", criterion)
    assert first == min(names, key=lambda name: score(table, [name]))
    others = set(names) - {first, second}
    assert third == min(others, key=lambda name: score(table, [first, second, name], criterion))
    assert len(search(table, "backward", "--criterion", criterion)) == 3


@pytest.mark.parametrize("seed", range(4))
def test_pearson(seed):
    table, names = random_table(seed, counters=9)
    r = np.abs(np.corrcoef([table[name] for name in [*names, "power_w"]]))
    chosen = []
    for i in np.argsort(-r[-1, :-1]):
        if r[-1, i] > 0.3 and all(r[i, j] < 0.6 for j in chosen) and len(chosen) < 3:
            chosen.append(i)
    found = search(table, "pearson", "--min-correlation", 0.3, "--max-correlation", 0.6)
    assert found == [names[i] for i in chosen]


def test_one_workload_is_cut_into_five_blocks():
    table, names = random_table(3, counters=3)
    table = rows_of(chips.without(table, "workload"), slice(60))
    x, y = design(table, names), table["power_w"]
    outs = [np.arange(60) // 12 == block for block in range(5)]
    predicted = np.concatenate([x[out] @ lstsq(x[~out], y[~out]) for out in outs])
    found = fit(table, "--kind", "per-frequency", "--counters", "c0,c1,c2")
    assert found["folds"] == 5 and found["cv"]["mape"] == approx(mape(predicted, y))
