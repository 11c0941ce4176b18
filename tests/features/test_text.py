from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

import knn_core
from knn_core.errors import InputError
from knn_core.evaluation.splits import Plan
from knn_core.evaluation.sweep import sweep
from knn_core.features import text_svm, text_terms
from knn_core.features.text_terms import shared_words
from knn_core.features.text_tuned import text_candidates
from knn_core.model.pipeline import Model
from knn_core.runtime.paths import DATA
from knn_core.settings import Settings
from knn_core.tables import ReadOptions, interpret, parse_frame

MESSAGES = pd.read_csv(DATA / "messages.csv")
TUNED = text_candidates(Settings(weights="similarity"), 0)[-1]
BOTH = pytest.mark.parametrize("settings", [Settings(), TUNED], ids=["plain", "tuned"])


def model_of(frame, settings=None, k=5):
    table = interpret(parse_frame(frame, "texts"), ReadOptions(text=("message",), target=frame.columns[-1]))
    return Model.fit(table.dataset, settings or Settings(), k, schema=table.schema)


def reviews(rows, seed=0):
    """One word in thirteen tells the mood, and the others only the reviewer's subject."""
    random = np.random.default_rng(seed)
    words = np.array(
        ["".join(word) for word in np.random.default_rng(0).choice(list("abcdefghijklmnop"), (200, 6))]
    )
    mood = random.integers(2, size=rows)
    texts = [
        " ".join(
            [
                *random.choice(words[10 + 19 * random.integers(10) :][:19], 12),
                words[5 * each + random.integers(5)],
            ]
        )
        for each in mood
    ]
    return pd.DataFrame({"message": texts, "mood": np.array(["bad", "good"])[mood]})


def with_other_columns(frame):
    random = np.random.default_rng(1)
    return frame.assign(age=random.integers(20, 30, len(frame)), shop=random.choice(list("abc"), len(frame)))[
        ["age", "message", "shop", frame.columns[-1]]
    ]


@BOTH
def test_english_and_chinese_sentences_get_their_own_answers(settings):
    new = ["I can't remember my PASSWORD", "my parcel hasn't arrived", "快递还没有送到", "发票的金额不对"]
    answers = model_of(MESSAGES, settings).predict(pd.DataFrame({"message": new}))
    assert answers.tolist() == ["account", "delivery", "delivery", "payment"]


def test_case_width_and_accents_are_folded():
    model = model_of(
        pd.DataFrame({"message": ["un café crème", "two teas", "a juice"], "drink": list("abc")}), k=1
    )
    assert model.explain({"message": "ＵＮ CAFE\u0301  crème"}).distances.tolist() == [0]


@BOTH
def test_row_order_changes_nothing(settings):
    frame, new = with_other_columns(reviews(300)), with_other_columns(reviews(50, 1))
    shuffled = frame.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(
        *(model_of(each, settings).predict_proba(new) for each in (frame, shuffled)), check_exact=True
    )


@BOTH
def test_nothing_is_fitted_on_the_other_rows_of_the_file(settings):
    frame = reviews(300)
    whole, alone = model_of(frame).training, model_of(frame[:200], settings)
    part = Model.fit(whole.take(np.arange(200)), settings, 5)
    found = part.vote(whole.take(np.arange(200, 300)))[0]
    np.testing.assert_array_equal(found.reach, alone.vote(alone.read(frame[200:]).dataset)[0].reach)


def test_a_sweep_cuts_each_text_up_once(monkeypatch):
    dataset, counted, count = replace(model_of(reviews(100)).training), [], text_terms.count_terms
    monkeypatch.setattr(text_terms, "_remembered", [])
    monkeypatch.setattr(text_terms, "count_terms", lambda texts: counted.append(len(texts)) or count(texts))
    sweep(dataset, Plan(folds=5), Settings(), [1, 3])
    assert counted == [100]


def test_blocks_of_texts_give_the_counts_of_one_block(monkeypatch):
    whole = text_terms.count_terms(MESSAGES["message"].tolist())
    monkeypatch.setattr(text_terms, "_BLOCK_CHARACTERS", 300)
    terms, matrix = text_terms.count_terms(MESSAGES["message"].tolist())
    assert (terms == whole.terms).all() and (matrix != whole.matrix).nnz == 0 and matrix.has_sorted_indices


@pytest.mark.parametrize(("metric", "expected"), [("euclidean", 2.25**0.5), ("manhattan", 2.5)])
def test_a_text_counts_as_one_column(metric, expected):
    frame = pd.DataFrame(
        {"age": [0, 5, 10], "message": ["abc", "xyz", "abc"], "shop": list("aba"), "y": list("ppq")}
    )
    model = model_of(frame, Settings(metric), k=3)
    why = model.explain({"age": 0, "message": "abc", "shop": "a"})
    np.testing.assert_allclose(why.distances, [0, 1, expected])
    parts = model.features.contributions(why.row, model.training.take(why.listed), model.settings)
    np.testing.assert_allclose(parts.sum(axis=1), why.distances ** (2 if metric == "euclidean" else 1))


def test_blank_texts_are_alike_and_unknown_ones_are_far_from_all():
    frame = pd.DataFrame(
        {"message": ["", "", "red hat", "red cap", "red bag"], "size": 1, "y": list("aabbb")}
    )
    model = model_of(frame, k=2)
    blank, unknown = (model.explain({"message": text, "size": 1}) for text in ("", "§§§"))
    assert (blank.answer, blank.distances.tolist()) == ("a", [0, 0])
    assert (unknown.answer, unknown.distances.tolist()) == ("b", [1] * 5)
    assert [model.features.outside(why.row)[0, 0] for why in (blank, unknown)] == [False, True]


def test_tuning_learns_which_terms_matter():
    frame, new = reviews(400), reviews(300, 1)
    plain, tuned = (knn_core.fit(frame, "mood", tune=tune) for tune in (False, True))
    assert sum(tuned.predict(new) != new["mood"]) < 10 < 40 < sum(plain.predict(new) != new["mood"])


def test_tuned_probabilities_are_not_sure_of_noise():
    frame = reviews(600).assign(mood=np.random.default_rng(3).choice(["bad", "good"], 600))
    shares = model_of(frame, TUNED, k=50).predict_proba(reviews(200, 1))["good"]
    assert (shares - 0.5).abs().mean() < 0.15


def test_a_number_is_learned_from_text_and_other_columns_together():
    frame, new = (with_other_columns(reviews(rows, rows)) for rows in (500, 100))
    for each in frame, new:
        each["mood"] = 10.0 * (each["mood"] == "good") + abs(each["age"] - 25) * 2.1
    plain, tuned = (
        np.abs(model_of(frame, each).predict(new) - new["mood"]).mean() for each in (Settings(), TUNED)
    )
    assert tuned < 0.6 * plain


@pytest.mark.parametrize("is_hinged", [True, False])
def test_the_linear_model_is_scikit_learns(is_hinged, monkeypatch):
    monkeypatch.setattr(text_svm, "PASSES", 60)
    rows = sparse.random_array((200, 50), density=0.1, rng=0, format="csr")
    wanted = np.sign(rows @ np.linspace(-1, 1, 50) + 0.1)
    peer = LinearSVC(fit_intercept=False) if is_hinged else Ridge(0.5, fit_intercept=False, tol=1e-8)
    weights, _ = text_svm.fit_svm(rows, wanted[:, None], is_hinged, np.arange(200), 0)
    np.testing.assert_allclose(weights[:, 0], peer.fit(rows, wanted).coef_.ravel(), atol=0.01)


@BOTH
def test_a_saved_model_answers_alike_and_an_unsafe_one_is_refused(settings):
    frame = with_other_columns(MESSAGES)
    model = model_of(frame, settings)
    opened = Model.from_bytes(model.to_bytes(), "saved")
    pd.testing.assert_frame_equal(opened.predict_proba(frame), model.predict_proba(frame), check_exact=True)

    features, (words,) = model.features, model.features.vocabularies
    vocabularies = [
        replace(words, column=0),
        replace(words, terms=words.terms[::-1]),
        replace(words, weights=words.weights[1:]),
    ]
    edits = [{"vocabularies": (each,)} for each in vocabularies] + [
        {"vocabularies": ()},
        {"shares": -features.shares},
    ]
    if settings.learns:
        edits += [
            {name: getattr(features, name)[1:]} for name in ("knots", "coefficients", "training_scores")
        ]
    for edit in edits:
        with pytest.raises(InputError, match="damaged"):
            Model.from_bytes(replace(model, features=replace(features, **edit)).to_bytes(), "saved")


def test_too_much_text_is_refused(monkeypatch):
    monkeypatch.setenv("KNN_MAX_TEXT_MILLIONS", "1")
    with pytest.raises(InputError, match=r"1,200,000 characters.*limit of 1 million"):
        model_of(pd.DataFrame({"message": ["a" * 2000, "b" * 2000] * 300, "y": ["p", "q"] * 300}))


@pytest.mark.parametrize(
    ("text", "other", "marked"),
    [
        ("Free <b>CASH</b>, freedom!", "cash for free", "[Free] <b>[CASH]</b>, freedom!"),
        ("送餐很快，iPhone好", "快递送餐 iphone", "[送餐]很[快]，[iPhone]好"),
        ("यह किताब है", "किताब काम", "यह [किताब] है"),
        ("อาหารอร่อยมาก", "ไม่อร่อย", "อาหาร[อร่อย]มาก"),
        ("", "anything", ""),
    ],
)
def test_shared_words(text, other, marked):
    assert "".join(f"[{piece}]" if shared else piece for piece, shared in shared_words(text, other)) == marked


@pytest.mark.parametrize(
    ("file", "text", "plain", "tuned"), [("sms_spam", "text", 24, 11), ("waimai_10k", "review", 389, 300)]
)
def test_the_reference_figures(reference, file, text, plain, tuned):
    rows = pd.read_csv(reference / "text" / f"{file}.csv").drop_duplicates(text)
    is_tested = np.arange(len(rows)) % 4 == 0
    for tune, most in (False, plain), (True, tuned):
        assert (
            sum(
                knn_core.fit(rows[~is_tested], tune=tune).predict(rows[is_tested])
                != rows[is_tested].iloc[:, 0]
            )
            <= most
        )
