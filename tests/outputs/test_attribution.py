import itertools

import numpy as np
import pandas as pd
import pytest
import shap
from made_up_statuses import FEATURES, STATUSES, with_features
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import StandardScaler

WEIGHTS = {"none": None, "balanced": "balanced"} | {
    f"failures x{n}": {0: n, 1: 1} for n in (2, 5, 10)
}
USUAL = {"length": 2.5, "context_entropy": -1.5, "similarity": 1.2, "readability": 1.2}
PLANTED = dict.fromkeys(STATUSES[:4], USUAL) | {
    STATUSES[4]: {"question_perplexity": 2.5, "length": 1, "context_entropy": 1}
}
RECORDS = [one for seed in range(4) for one in with_features(PLANTED, 200, f"m{seed}", seed)]


@pytest.fixture(scope="module")
def done(module_box):
    module_box.report(RECORDS, "--against", "published")
    return module_box


@pytest.mark.parametrize("start", STATUSES[2:])
def test_the_regression_matches_scikit_learn_and_shap_on_the_same_splits(done, start):
    splits = pd.read_csv(done.folder / "r/splits.csv").query("model == 'm0' and `from` == @start")
    by_id = {one["id"]: one for one in RECORDS if one["sampling"]["name"] == "m0"}
    x = np.array(
        [[by_id[name]["features"]["gold"][feature] for feature in FEATURES] for name in splits.id]
    )
    y = np.array(
        [int(by_id[name]["status"]["gold"]["status"] == STATUSES[0]) for name in splits.id]
    )
    train = (splits.part == "train").to_numpy()
    assert [np.sum(~train & (y == label)) for label in (0, 1)] == [
        round(0.2 * np.sum(y == label)) for label in (0, 1)
    ]
    x = StandardScaler().fit(x[train]).transform(x)
    grid = {"alpha": [100, 10, 1, 0.1], "class_weight": list(WEIGHTS.values())}
    search = GridSearchCV(
        LogisticRegression(tol=1e-10, max_iter=10_000),
        grid,
        scoring="f1_macro",
        cv=PredefinedSplit(splits.fold[train]),
    )
    search.fit(x[train], y[train])

    ours = done.table("regressions", "model", "from").loc["m0", start]
    assert {
        "alpha": 1 / ours.inverse_strength,
        "class_weight": WEIGHTS[ours.class_weights],
    } == search.best_params_
    predicted = search.predict(x[~train])
    assert ours.f1 == pytest.approx(100 * f1_score(y[~train], predicted, average="macro"))
    dummy = DummyClassifier(strategy="most_frequent").fit(x[train], y[train])
    assert ours.baseline_f1 == pytest.approx(
        100 * f1_score(y[~train], dummy.predict(x[~train]), average="macro")
    )
    assert ours.p == pytest.approx(
        stats.fisher_exact(confusion_matrix(y[~train], predicted), alternative="greater").pvalue
    )

    rows = done.table("importances", "model", "from", "feature").loc["m0", start].loc[FEATURES]
    assert rows.coefficient.to_numpy() == pytest.approx(search.best_estimator_.coef_[0], abs=1e-5)
    values = shap.LinearExplainer(
        search.best_estimator_, shap.maskers.Independent(x[train], max_samples=1000)
    ).shap_values(x[~train])
    assert rows.importance.to_numpy() == pytest.approx(np.abs(values).mean(0), abs=1e-5)


def test_a_planted_feature_ranks_first_and_correlated_ones_are_flagged(done):
    rows = done.table("importances")
    first = rows[rows["rank"] == 1]
    assert list(first.feature) == [next(iter(PLANTED[start])) for start in first["from"]]
    assert (first.importance_ci_low > 0.1).all()
    assert (first.importance_ci_low < first.importance).all()
    assert (first.importance < first.importance_ci_high).all()
    assert set(rows[rows.correlated_with != ""].feature) == {"rouge2_recall", "rouge2_f1"}
    assert "ranks mean little" in done.read("r/importances.md")


def test_shares_and_correlations_match_pandas_and_scipy(done):
    rows = done.table("importances").query("kept == 'yes'")
    shares = 100 * (rows["rank"] <= 5).groupby([rows["from"], rows.feature]).mean()
    assert done.table("top-five", "from", "feature").share.to_numpy() == pytest.approx(
        shares.to_numpy()
    )
    ours = done.table("rank-correlations", "first", "second")
    for pair in itertools.combinations(STATUSES, 2):
        expected = stats.spearmanr(shares[pair[0]], shares[pair[1]])
        assert (ours.loc[pair].rho, ours.loc[pair].p) == pytest.approx(tuple(expected), abs=1e-9)
        assert (ours.loc[pair].significant == "yes") == (expected.pvalue < 0.005)
    assert set(done.table("kscope-claims").query("model == 'all models'").verdict) == {"supported"}
    published = done.table("kscope-published").query("model == 'all models'").set_index("row")
    assert published.loc["absent, length", ["published", "ours"]].tolist() == pytest.approx(
        [72.7, shares["absent", "length"]]
    )


def test_shuffled_labels_keep_no_more_models_than_chance_would(box):
    records = [
        one
        for seed in range(20)
        for one in with_features({start: {} for start in STATUSES}, 100, f"m{seed}", seed)
    ]
    box.succeed("report", "-i", box.write("in.jsonl", records), "-o", "r", "--explorer-limit", 0)
    rows = box.table("regressions")
    assert len(rows) == 100
    assert (rows.outcome == "kept").sum() <= stats.binom.ppf(0.99, 100, 0.05)
    # The paper's own rule is why there is another.
    printed = box.succeed("report", "-i", "in.jsonl", "--keep-models", "paper", "--full")
    assert printed.count(" kept\n") == (rows.f1 > rows.baseline_f1).sum() > 50


def test_groups_that_are_left_out_are_named_and_give_no_nan(box):
    records = with_features(dict.fromkeys(STATUSES[:4], USUAL), 60)
    for one in records[:60]:
        one["status"]["gold"]["status"] = STATUSES[0]
    for place, one in enumerate(records[60:120]):
        one["status"]["gold"]["status"] = STATUSES[0 if place < 9 else 4]
    for one in records[120:135]:
        one["features"]["gold"] |= {"length": None, "reasons": {"length": "a made-up reason"}}
    for one in records[180:]:
        one["features"]["gold"] |= {"context_entropy": None, "similarity": 0.5}
    printed = box.report(records)
    assert list(box.table("regressions").outcome[[0, 1, 2, 4]]) == [
        "one class: all succeed",
        "fewer than 10 successes",
        "fewer than 50 questions",
        "fewer than 50 questions",
    ]
    rows = box.table("importances", "feature")
    assert "context_entropy" not in rows.index
    assert rows.importance["similarity"] == 0
    assert "null feature, 15 questions" in printed
    assert "a made-up reason" in printed
    assert (
        "nan" not in (printed + box.read("r/importances.csv") + box.read("r/top-five.csv")).lower()
    )
