"""Real models in a tiny size."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from gtsense.core.settings import load_preset
from gtsense.corpora import sample

WIDTH, LAYERS = 16, 3
FINDER_SIZES = {"embedding": 16, "width": 16, "depth": 1, "argument_lstm": 8, "epochs": 2}


def write_encoder(folder, seed=0):
    """A RoBERTa with random weights, whose subwords are single bytes."""
    folder.mkdir(parents=True)
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    subwords = [*special, *map(chr, visible), *(chr(256 + n) for n in range(256 - len(visible)))]
    flags = {"special": True, "single_word": False, "lstrip": False, "rstrip": False, "normalized": True}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": n, "content": word, **flags} for n, word in enumerate(special)],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
        "model": {"type": "BPE", "vocab": {word: n for n, word in enumerate(subwords)}, "merges": []},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    config = {"num_hidden_layers": LAYERS, "num_attention_heads": 2, "hidden_size": WIDTH}
    (folder / "config.json").write_text(json.dumps({"model_type": "roberta", **config}))

    random, weights = np.random.default_rng(seed), {}

    def add(name, *shape, centre=0.0):
        weights[name] = random.normal(centre, 0.3, shape).astype(np.float32)

    def part(name, outputs=WIDTH, inputs=None):
        add(f"{name}.weight", outputs, inputs) if inputs else add(f"{name}.weight", outputs, centre=1.0)
        add(f"{name}.bias", outputs)

    for name, rows in (("word", len(subwords)), ("position", 514), ("token_type", 1)):
        add(f"roberta.embeddings.{name}_embeddings.weight", rows, WIDTH)
    part("roberta.embeddings.LayerNorm")
    for layer in (f"roberta.encoder.layer.{n}" for n in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            part(f"{layer}.attention.{name}", inputs=WIDTH)
        part(f"{layer}.intermediate.dense", 2 * WIDTH, WIDTH)
        part(f"{layer}.output.dense", inputs=2 * WIDTH)
        part(f"{layer}.attention.output.LayerNorm")
        part(f"{layer}.output.LayerNorm")
    part("lm_head.dense", inputs=WIDTH)
    part("lm_head.layer_norm")
    save_file(weights, folder / "model.safetensors")
    return folder


def tiny_changes(encoder):
    sizes = {f"lstm{n}": 3 + n for n in range(1, 7)}
    sizes |= {f"finder.{key}": size for key, size in FINDER_SIZES.items()}
    sizes |= {"adapters.epochs": 1, "adapters.batch_subwords": 4000}
    return {**sizes, "epochs": 2, "layers": [1, 2], "transformer": str(encoder)}


def tiny_settings(preset, encoder="", **changes):
    return load_preset(preset).changed(tiny_changes(encoder) | changes)


def train_bundle(corpus, settings, folder, **options):
    from gtsense.training.assembly import build_bundle
    from gtsense.training.featurize import featurize
    from gtsense.training.fitting import fit_component

    def fit(name, settings, place):
        fit_component(dataset, name, settings, place)

    dataset = featurize(corpus, settings, **options)
    build_bundle(dataset, folder / "bundle", fit)
    return folder / "bundle"


def write_documents(folder):
    """The sample as a documents corpus, with a paragraph every three sentences."""
    for part, relations in sample.sample_parts().items():
        (folder / part / "text").mkdir(parents=True)
        places, texts = {}, {}
        for document in (
            (Path(sample.__file__).with_name("sample_text") / f"{part}.txt").read_text().split("# ")[1:]
        ):
            name, *lines = document.strip().splitlines()
            doc, text = f"sample_{name}", ""
            for token in (token for clause in sample._clauses(lines) for token in clause.tokens):
                text += ("\n\n" if not token.position and not token.sentence % 3 else token.space) * bool(
                    text
                )
                places[doc, token.number] = len(text), len(text := text + token.word)
            (folder / part / "text" / f"{doc}.txt").write_text(texts.setdefault(doc, text))
        rows = []
        for relation in relations:
            row = {"doc": relation.doc, "type": relation.type, "sense": relation.senses}
            for field in ("arg1", "connective", "arg2"):
                tokens = getattr(relation, field).tokens
                firsts, lasts = ([it for it in tokens if it + step not in tokens] for step in (-1, 1))
                spans = [
                    (places[relation.doc, a][0], places[relation.doc, b][1])
                    for a, b in zip(firsts, lasts, strict=True)
                ]
                row |= {field: " ".join(texts[relation.doc][a:b] for a, b in spans), f"{field}_spans": spans}
            rows.append(json.dumps(row) + "\n")
        (folder / part / "relations.jsonl").write_text("".join(rows))
    return folder
