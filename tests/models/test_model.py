import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from models import storage
from models.ensemble import Ensemble, Member, Mixture, fold, softmax
from models.errors import DamagedModelError, ModelError
from models.explaining import explain
from models.features import DIMENSIONS
from models.model import Model, Scored
from models.text import Item
from models.training.members import member_scores
from models.training.rows import as_matrix

FILES = (storage.MANIFEST, storage.ARRAYS)
# Invented headlines.
STORIES = {
    "RBI fines a co-operative bank for lapses in KYC rules": "Banking",
    "MAS Financial Q3 net profit rises 20%": "Banking",
    "Laos raises taxes as its economy slows": "Global",
    "Oil prices climb after OPEC cuts output": "Global",
    "Cabinet approves a Rs 9,000 crore scheme for rural roads": "Governmental",
    "Buy Tata Motors, target Rs 1,200: ICICI Securities": "Non-Banking",
    "SBI Life Q3 net profit rises 20%": "Non-Banking",
}


@pytest.fixture(scope="module")
def model():
    return Model.load()


def test_the_default_model_tags_plain_cases_at_any_length(model):
    filler = "More details are expected later in the week, people familiar with it said. " * 60
    for title, label in STORIES.items():
        forms = [Item(title), Item(title.upper(), title), Item(title, title, f"{title}. {filler}")]
        assert [prediction.label for prediction in model.classify(forms)] == [label] * 3, title


@pytest.mark.parametrize(
    ("title", "topic", "risk"),
    [
        ("Zorvan Steel defaults on Rs 900 crore of bonds", "default", "serious"),
        ("RBI cancels the licence of Drongo Co-operative Bank", "enforcement", "serious"),
        ("RBI fines Kestrel Bank Rs 25 lakh for KYC lapses", "enforcement", "watch"),
        ("Kestrel Bank Q2 net profit falls 18%", "results", "watch"),
        ("Kestrel Bank Q2 net profit rises 18%", "results", "none"),
        ("Buy Kestrel Bank; target of Rs 410: Heron Broking", "tip", "none"),
    ],
)
def test_the_default_model_says_what_happened_and_how_bad_it_is(model, title, topic, risk):
    (prediction,) = model.classify([Item(title)])
    assert (prediction.topic, prediction.risk) == (topic, risk)


@pytest.mark.parametrize("fast", [True, False])
def test_a_namesake_does_not_make_a_story_banking(fast):
    titles = (
        "Rec director to lead youth team",
        "Nigeria's BOI backs small firms",
        "Philippine PNB lifts income",
    )
    predictions = Model.load(fast=fast).classify([Item(title) for title in titles])
    assert "Banking" not in [each.label for each in predictions]


def test_the_default_model_is_a_small_ensemble_with_a_held_out_reference(model):
    assert model.name == "default-2"
    assert len(model.manifest.questions["label"].members) >= 4
    assert sum(len(model.files()[name]) for name in FILES) < 20_000_000
    reference = model.classifiers["label"].reference
    assert np.bincount(reference.labels).min() >= 20
    # The final fit saw these items, so it must do better on them than the stored scores do.
    seen = (
        model.classifiers["label"].scores(reference.features).argmax(axis=1) == reference.labels
    ).mean()
    assert seen > (reference.scores.argmax(axis=1) == reference.labels).mean() + 0.01


@pytest.mark.parametrize(
    "title", ["", " \n", "123 !!", "🎉", "\ud800", "RBI ने रेपो दर घटाई", "中国人民银行降息"]
)
def test_unreadable_text_is_never_tagged_with_confidence(model, title):
    (prediction,) = model.classify([Item(title, url="https://example.org/banking/finance/1")])
    assert prediction.needs_review
    assert list(prediction.probabilities.values()) == pytest.approx(
        model.classifiers["label"].info.class_shares, abs=1e-4
    )


def test_review_is_asked_for_when_unsure(model):
    scored = Scored(model, [Item("a b")] * 2)
    wanted = np.array([[0.85, 0.05, 0.05, 0.05], [0.1, 0.7, 0.1, 0.1]])
    sure, unsure = scored.predictions({"label": np.log(wanted / scored.answers("label")[1])})
    assert (sure.label, sure.needs_review) == ("Banking", False)
    assert (unsure.label, unsure.needs_review) == ("Global", True)


def test_the_folded_table_scores_as_its_members_do(model):
    features = model.read([Item(title) for title in STORIES]).features
    random, columns = np.random.default_rng(0), np.unique(features.indices)
    shapes = [(len(columns), 3), (3,), (len(columns), 5), (5,), (5, 3)]
    members = [Member(*(random.normal(size=s).astype("f4") for s in shapes)) for _ in range(2)]
    weights, bias = np.array([0.5, 2], "f4"), np.array([1, 0, -1], "f4")
    rows = as_matrix(features)[:, columns]
    expected = 0.5 * member_scores(members[0], rows) + 2 * member_scores(members[1], rows) + bias
    packed = Ensemble.pack(fold(members, weights, bias), columns)
    assert packed.scores(features) == pytest.approx(expected, abs=0.2)


def test_a_saved_model_has_the_same_bytes_and_answers(model, tmp_path):
    model.save(tmp_path / "copy")
    copy = Model(Model.load(tmp_path / "copy").files())
    stories = [Item(title) for title in STORIES]
    assert copy.files() == model.files()
    assert copy.classify(stories) == model.classify(stories)
    assert copy.classify([]) == []


def edited(files, **changes):
    manifest = json.loads(files["manifest.json"]) | changes
    return files | {"manifest.json": json.dumps(manifest).encode()}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda files: files | {"arrays.npz": files["arrays.npz"][:-9]}, "checksum"),
        (lambda files: files | {"manifest.json": b"{"}, "is damaged"),
        (lambda files: {"manifest.json": files["manifest.json"]}, "arrays.npz is missing"),
        (
            lambda files: (
                files | {"manifest.json": files["manifest.json"].replace(b"Global", b"World")}
            ),
            "checksum",
        ),
        (lambda files: edited(files, format=3, questions=7), "format 3.*upgrade bankwire"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(model, damage, message):
    with pytest.raises(DamagedModelError, match=message):
        Model(damage(model.files()))


@pytest.mark.parametrize(
    "change", [{"idf": np.ones(9, "f2")}, {"reference_indptr": np.array([0, DIMENSIONS * 99])}]
)
def test_arrays_that_disagree_are_refused_despite_a_good_checksum(model, change):
    arrays = dict(np.load(io.BytesIO(model.files()["arrays.npz"]))) | change
    with pytest.raises(DamagedModelError, match=r"shape|points outside"):
        Model(storage.encode(model.manifest, arrays, model.encoder))


def test_a_deeply_nested_manifest_is_refused(model):
    nested = b'{"format": 1, "extra": ' + b"[" * 200_000 + b"]" * 200_000 + b"}"
    with pytest.raises(DamagedModelError, match=r"manifest\.json is nested too deeply"):
        Model(model.files() | {"manifest.json": nested})


@pytest.mark.parametrize("name", FILES)
def test_a_huge_file_is_refused_unread(tmp_path, name):
    Model.load(fast=True).save(tmp_path)
    os.truncate(tmp_path / name, 600_000_000)
    with pytest.raises(DamagedModelError, match=f"{name} is over"):
        Model.load(tmp_path)


@pytest.mark.parametrize(
    ("method", "claimed", "held", "message"),
    [
        (zipfile.ZIP_DEFLATED, 510_000_000, 510_000_000, "unpacks to more than"),
        (zipfile.ZIP_DEFLATED, 10**15, 0, "is damaged"),
        (zipfile.ZIP_BZIP2, 8, 8, "not compressed as NumPy does"),
    ],
)
def test_arrays_that_could_fill_the_memory_are_refused(model, method, claimed, held, message):
    packed, header = io.BytesIO(), {"descr": "i1", "fortran_order": False, "shape": (claimed,)}
    with zipfile.ZipFile(packed, "w", method, compresslevel=1) as z, z.open("a.npy", "w") as entry:
        np.lib.format.write_array_header_1_0(entry, header)
        entry.write(bytes(held))
    files = storage.with_manifest(model.manifest, {"arrays.npz": packed.getvalue()}, model.encoder)
    with pytest.raises(DamagedModelError, match=message):
        Model(files)


@pytest.mark.parametrize(
    "name", ["manifest.json", "arrays.npz", "encoder.onnx", "encoder.onnx.gz.2"]
)
def test_saving_replaces_and_deletes_nothing(model, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ModelError, match=f"already holds {name}"):
        model.save(tmp_path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "mine"}


def test_a_model_is_saved_beside_other_files_and_a_checkpoint(model, tmp_path):
    others = {"notes.txt": b"mine", "encoder-checkpoint.pt": b"half way"}
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    model.save(tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == model.files() | others


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"manifest\.json: No such file"):
        Model.load(tmp_path)


def test_tagging_does_not_load_scikit_learn():
    code = "from models.model import Model; Model.load().classify([]); import sys; "
    code += "sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_explanation_weighs_a_word_by_what_its_absence_does(model):
    result = explain(model, Item("IFCI names a new chief"))
    assert (result.label, result.words[0].word) == ("Banking", "IFCI")
    texts = [Item("IFCI names a new chief"), Item("names a new chief")]
    chances = softmax(model.classifiers["label"].scores(model.read(texts).features))[:, 0]
    before, after = np.log(chances / (1 - chances))
    assert result.words[0].weight == pytest.approx(before - after, abs=0.01)


def test_unreadable_text_has_no_words_behind_it(model):
    assert explain(model, Item("रेपो दर")).words == []


def test_a_mixture_adds_the_logarithm_of_each_classes_parts():
    output, bias = np.float32([[1, 0, 2]]), np.float32([0, 1, 0])
    mixture = Mixture(output, bias, np.array([0, 1, 1]), 2 * np.eye(2, dtype="f4"))
    first, *rest = softmax(np.array([[0.5, 1, 1]]))[0]
    expected = 2 * np.log([[first, sum(rest)]])
    assert mixture.scores(np.float32([[0.5]])) == pytest.approx(expected, abs=1e-3)


def test_a_model_whose_files_are_on_disk_answers_and_saves_the_same(tmp_path):
    moved, texts = Model.load(), [Item(title) for title in STORIES]
    moved.move_files_to_disk(tmp_path)
    assert not list(tmp_path.iterdir())
    assert moved.classify(texts) == Model.load().classify(texts)
    assert moved.files() == Model.load().files()
