"""Fine-tuning, on a tiny transformer made here. Most of it needs the `encoder` extra."""

import json
from functools import partial

import pytest
from msgspec.structs import replace

from models.encoder import training
from models.encoder.training import Tuning
from models.ensemble import softmax
from models.errors import DataError, ModelError
from models.model import Model
from models.text import Item
from models.training.train import train
from tests.models.invented import FILLER, WORDS, invent

EXAMPLES = invent(dict.fromkeys(WORDS, 500))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    torch, transformers, _ = map(pytest.importorskip, ("torch", "transformers", "onnx"))
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("bases") / "tiny"
    words = " ".join(["[PAD] [UNK] [CLS] [SEP] [MASK]", FILLER, *WORDS.values()]).split()
    shape = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **shape)
    network = transformers.BertModel(config)
    # As if pretrained: the words of one subject lie near each other.
    for subject in WORDS.values():
        own = [words.index(word) for word in subject.split()]
        network.embeddings.word_embeddings.weight.data[own] += 0.1 * torch.randn(64)
    network.save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)


def test_the_command_fine_tunes_an_encoder_that_has_learned(base, cli, tmp_path):
    rows = (json.dumps({"title": each.title, "label": each.label}) for each in EXAMPLES)
    (tmp_path / "rows.jsonl").write_text("\n".join(rows))
    result = cli("train", "rows.jsonl", "--out", "out", "--encoder", base)
    assert result.returncode == 0, result.stderr
    assert not list((tmp_path / "out").glob("*checkpoint*"))
    model = Model.load(tmp_path / "out")
    assert model.manifest.encoder.base == "tiny"
    unseen = invent(dict.fromkeys(WORDS, 20), seed=1)
    answers = [model.classes[model.encoder.score(each).argmax()] for each in unseen]
    assert sum(answer == each.label for answer, each in zip(answers, unseen, strict=True)) > 54


def test_an_interrupted_run_resumes_and_ends_the_same(base, tmp_path, monkeypatch):
    monkeypatch.setattr("models.encoder.tuning._SAVE_EVERY", 50)

    def interrupt(doing, done, total):
        if done == 55:
            raise KeyboardInterrupt

    steps = []
    whole = train(EXAMPLES, encoder=Tuning(base, tmp_path / "whole.pt"))
    with pytest.raises(KeyboardInterrupt):
        train(EXAMPLES, encoder=Tuning(base, tmp_path / "cut.pt"), progress=interrupt)
    resume = partial(
        train,
        encoder=Tuning(base, tmp_path / "cut.pt"),
        progress=lambda doing, done, total: steps.append(done),
    )
    assert resume(EXAMPLES).files() == whole.files()
    assert steps[0] == 51
    steps.clear()
    resume(EXAMPLES[1:])
    assert steps[0] == 1, "a checkpoint of other rows was used"


def test_the_blend_is_fitted_on_rows_that_the_encoder_never_saw(base, tmp_path, monkeypatch):
    taught, scored, score = set(), set(), training.Encoder.score
    monkeypatch.setattr("models.encoder.tuning.fine_tune", lambda *given: taught.update(given[2]))
    monkeypatch.setattr(
        training.Encoder, "score", lambda self, text: scored.add(text) or score(self, text)
    )
    train(EXAMPLES, encoder=Tuning(base, tmp_path / "checkpoint.pt"))
    assert len(scored) > 250 and not scored & taught
    assert scored | taught == set(EXAMPLES)


def test_one_encoder_learns_every_question_and_teaches_the_hashed_model(base, tmp_path):
    rows = [
        replace(each, topic=each.label.lower(), risk="watch" if each.label == "Sailing" else "none")
        if at % 3
        else each
        for at, each in enumerate(invent(dict.fromkeys(WORDS, 2_000)))
    ]
    # Only the unlabelled texts have this word, and always beside words about sailing.
    unlabelled = [Item(f"{each.title} zorvan") for each in invent({"Sailing": 100}, seed=2)]
    model = train(rows, unlabelled=unlabelled, encoder=Tuning(base, tmp_path / "checkpoint.pt"))
    scores = model.encoder.score_all(invent({"Sailing": 40, "Cooking": 40}, seed=1))
    answers = {"label": "Sailing", "topic": "sailing", "risk": "watch"}
    for question, info in model.manifest.questions.items():
        chances = softmax(scores[:, info.blend.columns])[:, info.classes.index(answers[question])]
        assert chances[:40].mean() > chances[40:].mean() + 0.1
    assert Model(model.files(), fast=True).classify([Item("zorvan")])[0].topic == "sailing"
    assert model.manifest.encoder.prompt.tokens == 48


def test_a_folder_with_no_model_is_named(base, tmp_path):
    with pytest.raises(ModelError, match="as a text encoder"):
        train(EXAMPLES, encoder=Tuning(str(tmp_path), tmp_path / "checkpoint.pt"))


def test_too_few_rows_a_class_with_none_and_no_pytorch_are_each_named(tmp_path, monkeypatch):
    tuning = Tuning(str(tmp_path), tmp_path / "checkpoint.pt")
    with pytest.raises(DataError, match="needs 1,000 different rows"):
        train(EXAMPLES[::2], encoder=tuning)
    with pytest.raises(DataError, match="'Banking' has none"):
        train(EXAMPLES, start=Model.load(), encoder=tuning)
    monkeypatch.setattr(training, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match=r"\[encoder\]"):
        train(EXAMPLES, encoder=tuning)
