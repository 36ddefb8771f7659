"""Decide whether a new model becomes the champion."""

from gtsense.bundle import read_manifest
from gtsense.classifier import Classifier
from gtsense.corpora.corpus import SAMPLE, Corpus
from gtsense.errors import GtsenseError
from gtsense.scoring import score_labels
from gtsense.tracking.registry import champion_uri, download_bundle
from gtsense.workflows.options import Promote


def decide(name: str, promote: Promote, corpus: Corpus, dev_f1: float) -> tuple[bool, str]:
    """Whether a model trained on the corpus, with that F1 on its dev part, is promoted, and why."""
    if promote != "auto":
        return promote == "always", f"--promote is {promote}"
    uri = champion_uri(name)
    if uri is None:
        return True, "there was none"
    try:
        folder, _ = download_bundle(uri)
        champion = read_manifest(folder)
        if champion.data == SAMPLE and corpus.name != SAMPLE:
            return True, f"{uri} was trained on the sample corpus, and this one on real data"
        if champion.data != SAMPLE and corpus.name == SAMPLE:
            return False, f"a model of the sample corpus never displaces {uri}, trained on real data"
        if champion.scheme != corpus.scheme:
            return False, (
                f"its senses ({corpus.scheme.name}) are not those of {uri} ({champion.scheme.name}). "
                "Register it under another --name, or use --promote always"
            )
        dev = corpus.parts["dev"]
        senses = [prediction.sense for prediction in Classifier(folder).predict(dev)]
    except GtsenseError as error:
        # The new model is trained and registered: a bad champion must not fail its run.
        return False, f"{uri} could not be scored ({error}). Use --promote always to replace it"
    rival = score_labels(dev, senses, corpus.scheme).all.f1
    verb = "beats" if dev_f1 > rival else "does not beat"
    return dev_f1 > rival, f"its F1 of {dev_f1:.4f} on this dev set {verb} the {rival:.4f} of {uri}"
