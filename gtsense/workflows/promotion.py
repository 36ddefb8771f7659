"""Decide whether a new model becomes the champion."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.corpora.corpus import SAMPLE, Corpus
from gtsense.model.bundle import Manifest, read_manifest
from gtsense.model.model import Model
from gtsense.scoring import score_labels
from gtsense.tracking import registry
from gtsense.workflows.options import Promote
from gtsense.workflows.parse_scores import deciding_f1, parse_scores

_OTHER_SENSES = "Register it under another --name, or use --promote always"


class Verdict(NamedTuple):
    promoted: bool
    reason: str
    rival_f1: float = math.inf  # where the rival stays for another reason than its score

    def notice(self, model: str) -> str:
        return f"Registered {model}. It is {'now' if self.promoted else 'not'} the champion: {self.reason}."


def contend(model: str, promote: Promote, corpus: Corpus, dev_f1: float, parse_f1: float = -1.0) -> Verdict:
    """Make a registered model the champion if it earns that, with that F1 on the corpus's dev part."""
    return _take_alias(model, lambda uri: decide(uri, promote, corpus, dev_f1, parse_f1))


def contend_unscored(model: str, promote: Promote, data: str) -> Verdict:
    """For a model that was trained elsewhere, on `data`, and so comes without a dev set."""

    def judge(uri: str | None) -> Verdict:
        reason = (
            f"there is no dev set on which to compare it with {uri}. Use --promote always to replace that"
        )
        return _unless_plain(uri, promote, data, lambda *_: Verdict(False, reason))

    return _take_alias(model, judge)


def _take_alias(model: str, judge: Callable[[str | None], Verdict]) -> Verdict:
    name = model.split("/")[1]
    with registry.promoting() as alone:
        seen = {model, *(uri for uri, state in registry.claims(name).items() if state == "settled")}
        verdict = judge(registry.champion_uri(name))
        if not verdict.promoted:
            return verdict
        if alone:
            registry.set_champion(model)
            return verdict
        # A server has no lock, so another run may have taken the alias since we looked. Each claims it before
        # taking it, so whichever comes last sees the others here, and hands the alias to the best.
        registry.set_claim(leader := model, "open")
        try:
            registry.set_champion(model)
            while rivals := sorted(registry.claims(name).keys() - seen):
                seen.update(rivals)
                for rival in rivals:
                    against = judge(rival)
                    if against.promoted:
                        registry.set_claim(rival, "settled")  # it has lost, even if its run is dead
                    elif leader == model or against.rival_f1 > verdict.rival_f1:
                        leader, verdict = rival, against
                if leader != model:
                    registry.set_champion(leader)
        finally:
            registry.set_claim(model, "settled")
    return verdict


def decide(
    uri: str | None, promote: Promote, corpus: Corpus, dev_f1: float, parse_f1: float = -1.0
) -> Verdict:
    """Whether the new model displaces the one at the URI, and why."""

    def compare(folder: Path, champion: Manifest) -> Verdict:
        senses, level = champion.chosen.unless()
        if level or senses not in (None, corpus.scheme.name):
            reason = f"{uri} was registered to give other senses, by --senses or --level"
            return Verdict(False, f"{reason}. {_OTHER_SENSES}")
        if champion.scheme != corpus.scheme and corpus.scheme.name != senses:
            reason = f"its senses ({corpus.scheme.name}) are not those of {uri} ({champion.scheme.name})"
            return Verdict(False, f"{reason}. {_OTHER_SENSES}")
        if unread := [it for it in corpus.languages if not champion.reads(it)]:
            return Verdict(
                False, f"{uri} has not learnt its language ({unread[0] or 'und'}). {_OTHER_SENSES}"
            )
        dev = corpus.parts["dev"]
        classifier = Model(folder, senses=corpus.scheme.name)
        rival = score_labels(dev, [it.sense for it in classifier.predict(dev)], corpus.scheme).all.f1
        if rival == dev_f1 and parse_f1 > deciding_f1(parse_scores(classifier, corpus, "dev")):
            return Verdict(True, f"it labels this dev set as well as {uri}, and parses it better")
        verb = "beats" if dev_f1 > rival else "does not beat"
        reason = f"its F1 of {dev_f1:.4f} on this dev set {verb} the {rival:.4f} of {uri}"
        return Verdict(dev_f1 > rival, reason, rival)

    return _unless_plain(uri, promote, corpus.name, compare)


def _unless_plain(
    uri: str | None, promote: Promote, data: str, compare: Callable[[Path, Manifest], Verdict]
) -> Verdict:
    """The cases that need no score come first. `compare` gets the champion's bundle."""
    if promote != "auto":
        return Verdict(promote == "always", f"--promote is {promote}")
    if uri is None:
        return Verdict(True, "there was none")
    try:
        folder, _ = registry.download_bundle(uri)
        champion = read_manifest(folder)
        if champion.data == SAMPLE and data != SAMPLE:
            return Verdict(True, f"{uri} was trained on the sample corpus, and this one on real data")
        if champion.data != SAMPLE and data == SAMPLE:
            return Verdict(False, f"a model of the sample corpus never displaces {uri}, trained on real data")
        return compare(folder, champion)
    except GtsenseError as error:
        # The new model is registered: a bad champion must not fail its run.
        return Verdict(False, f"{uri} could not be scored ({error}). Use --promote always to replace it")
