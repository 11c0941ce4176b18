"""Text and similar things: `python -m benchmarks.text [search] [accuracy] [baskets] [scale]`."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sparse_dot_topn import sp_matmul_topn

from benchmarks.timing import print_table, race, reference_folder
from knn_core.model.similar_items import SimilarItems
from knn_core.runtime.parallel import THREADS
from knn_core.search.sparse import SparseIndex
from knn_core.tables.baskets import Baskets, read_baskets

K = 10
Rows = Iterator[list[object]]


def text_sets() -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Training and test rows, as `text` and `label`. Without a test file: every fourth distinct text."""
    folder = reference_folder() / "text"

    def read(file: str, text: str, label: str) -> pd.DataFrame:
        return pd.read_csv(folder / file)[[text, label]].set_axis(["text", "label"], axis=1)

    yield (
        "banking",
        read("banking_train.csv", "text", "category"),
        read("banking_test.csv", "text", "category"),
    )
    for name, rows in (
        ("SMS", read("sms_spam.csv", "text", "type")),
        ("takeaway", read("waimai_10k.csv", "review", "label")),
    ):
        rows = rows.drop_duplicates("text")
        is_tested = np.arange(len(rows)) % 4 == 0
        yield name, rows[~is_tested], rows[is_tested]


def letter_terms(name: str = "") -> TfidfVectorizer:
    lengths = (1, 3) if name == "takeaway" else (2, 4)
    return TfidfVectorizer(analyzer="char_wb", ngram_range=lengths, min_df=2, sublinear_tf=True)


def many_texts(count: int) -> pd.DataFrame:
    """The first half of one banking question and the second half of another of its class."""
    rows, random = next(text_sets())[1].sort_values("label"), np.random.default_rng(0)
    words, labels = rows["text"].str.split().tolist(), rows["label"].to_numpy()
    first = random.integers(len(rows), size=count)
    second = random.integers(labels.searchsorted(labels[first]), labels.searchsorted(labels[first], "right"))
    halves = (
        (words[a][: len(words[a]) // 2], words[b][len(words[b]) // 2 :])
        for a, b in zip(first, second, strict=True)
    )
    return pd.DataFrame({"text": [" ".join(start + end) for start, end in halves], "label": labels[first]})


def search() -> Rows:
    """Build and search. The peers get float32 rows of length 1, every core, and the transpose for nothing."""
    yield ["texts", "terms", "rows", "queries", "ours", "scikit-learn", "sparse_dot_topn", "times as fast"]
    large = many_texts(102_000)
    for name, training, test in *text_sets(), ("spliced", large[2_000:], large[:2_000]):
        for terms, vectoriser in ("letters", letter_terms(name)), ("words", TfidfVectorizer()):
            if (name, terms) == ("takeaway", "words"):
                continue  # it has no spaces
            rows = vectoriser.set_params(dtype=np.float32).fit_transform(training["text"])
            queries = vectoriser.transform(test["text"])
            ours, *peers = race(_searches(rows, queries), rounds=2 if name == "spliced" else 3).values()
            seconds = (f"{each * 1000:,.0f} ms" for each in (ours, *peers))
            yield [name, terms, f"{len(training):,}", f"{len(test):,}", *seconds, f"{min(peers) / ours:.1f}"]


def _searches(rows: Any, queries: Any) -> dict[str, Callable[[], object]]:
    brute = NearestNeighbors(n_neighbors=K, metric="cosine", algorithm="brute", n_jobs=THREADS)
    return {
        "ours": lambda: SparseIndex(rows, "cosine").nearest_rows(queries, K),
        "scikit-learn": lambda: brute.fit(rows).kneighbors(queries),
        "sparse_dot_topn": partial(sp_matmul_topn, queries, rows.T.tocsr(), K, sort=True, n_threads=THREADS),
    }


def _command(*arguments: object) -> tuple[dict[str, Any], float]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "knn_core", *map(str, arguments), "--json"]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output), time.perf_counter() - start


def accuracy() -> Rows:
    yield [
        "errors",
        "tested",
        "scikit-learn's kNN",
        "ours",
        "linear SVM",
        "ours, tuned",
        "tuned k",
        "seconds to tune and test",
    ]
    for name, training, test in text_sets():
        peers = (
            make_pipeline(TfidfVectorizer(), KNeighborsClassifier()),
            make_pipeline(letter_terms(name), LinearSVC(random_state=0)),
        )
        knn, svm = (
            sum(peer.fit(training["text"], training["label"]).predict(test["text"]) != test["label"])
            for peer in peers
        )
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, "train.csv"), Path(folder, "test.csv")
            for rows, file in zip((training, test), files, strict=True):
                rows.to_csv(file, index=False)
            plain, _ = _command("predict", "-r", files[0], "-t", files[1])
            tuned, seconds = _command("predict", "-r", files[0], "-t", files[1], "--tune")
        yield [
            name,
            f"{len(test):,}",
            knn,
            plain["errors"],
            svm,
            tuned["errors"],
            tuned["k"],
            f"{seconds:.1f}",
        ]


def baskets() -> Rows:
    """Hide one item of every fifth basket that has two or more, and learn from the other baskets."""
    yield ["suggestions", "baskets", f"hidden item in the top {K}"]
    file, random = reference_folder() / "tables" / "groceries.csv", np.random.default_rng(0)
    read = read_baskets(file.read_bytes(), file.name)
    is_tested = read.choosers % 5 == 0
    items = SimilarItems(Baskets(read.name, read.names, read.items[~is_tested], read.choosers[~is_tested]))
    popular, hits = np.argsort(-items.popularity, kind="stable").tolist(), []
    for chooser in np.unique(read.choosers[is_tested]):
        hidden, *rest = random.permutation(read.items[read.choosers == chooser]).tolist()
        if rest:
            suggested = items.for_basket(rest, K)["neighbour"].tolist()
            hits.append(
                [
                    read.names[hidden] in suggested,
                    hidden in [item for item in popular if item not in rest][:K],
                ]
            )
    for name, share in zip(("chosen together", "the most popular items"), np.mean(hits, axis=0), strict=True):
        yield [name, f"{len(hits):,}", f"{share:.1%}"]


def scale() -> Rows:
    yield ["from file to a 10-fold sweep", "seconds", "peak memory"]
    with tempfile.TemporaryDirectory() as folder:
        many_texts(100_000).to_csv(file := Path(folder, "texts.csv"), index=False)
        _, seconds = _command("sweep", file)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )
    yield ["100,000 spliced texts", f"{seconds:.0f}", f"{megabytes:,.0f} MB"]


if __name__ == "__main__":
    # `scale` is first, since a command's peak memory starts from that of this process.
    parts = {part.__name__: part for part in (scale, search, accuracy, baskets)}
    for chosen in sys.argv[1:] or parts:
        table = parts[chosen]()
        print_table(list(map(str, next(table))), table)
