"""Decide whether a new model becomes the champion."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gtsense.core.errors import GtsenseError
from gtsense.corpora.corpus import SAMPLE, Corpus
from gtsense.model.bundle import Manifest, read_manifest
from gtsense.tracking import registry
from gtsense.workflows.options import Promote
from gtsense.workflows.trained import score_part

_OTHER_SENSES = "Register it under another --name, or use --promote always"


class Decision(NamedTuple):
    promoted: bool
    reason: str
    rival_f1: float = math.inf  # where the rival stays for another reason than its score

    def notice(self, model: str) -> str:
        return f"Registered {model}. It is {'now' if self.promoted else 'not'} the champion: {self.reason}."


def promote_if_better(model: str, promote: Promote, corpus: Corpus, f1s: tuple[float, float]) -> Decision:
    """Make a registered model the champion if its F1s on the corpus's dev part beat the champion's."""
    return _take_alias(model, lambda uri: decide(uri, promote, corpus, f1s))


def promote_unscored(model: str, promote: Promote, data: str) -> Decision:
    """The same for a model that was trained elsewhere, on the corpus named `data`, and so has no dev set."""
    reason = "there is no dev set on which to compare it with {}. Use --promote always to replace that"
    return _take_alias(
        model, lambda uri: _decide(uri, promote, data, lambda *_: Decision(False, reason.format(uri)))
    )


def _take_alias(model: str, decide_against: Callable[[str | None], Decision]) -> Decision:
    name = model.split("/")[1]
    with registry.promotion_lock() as locked:
        seen = {model, *(uri for uri, state in registry.claims(name).items() if state == "settled")}
        decision = decide_against(registry.champion_uri(name))
        if not decision.promoted:
            return decision
        if locked:
            registry.set_champion(model)
            return decision
        # A server has no lock, so another run may have taken the alias since we looked. Each claims it before
        # taking it, so whichever comes last sees the others here, and hands the alias to the best.
        registry.set_claim(leader := model, "open")
        try:
            registry.set_champion(model)
            while rivals := sorted(registry.claims(name).keys() - seen):
                seen.update(rivals)
                for rival in rivals:
                    against = decide_against(rival)
                    if against.promoted:
                        registry.set_claim(rival, "settled")  # it has lost, even if its run is dead
                    elif leader == model or against.rival_f1 > decision.rival_f1:
                        leader, decision = rival, against
                if leader != model:
                    registry.set_champion(leader)
        finally:
            registry.set_claim(model, "settled")
    return decision


def decide(uri: str | None, promote: Promote, corpus: Corpus, f1s: tuple[float, float]) -> Decision:
    """Whether the new model displaces the one at the URI, and why."""

    def compare(folder: Path, champion: Manifest) -> Decision:
        senses, level = champion.chosen.unless()
        if level or senses not in (None, corpus.scheme.name):
            reason = f"{uri} was registered to give other senses, by --senses or --level"
            return Decision(False, f"{reason}. {_OTHER_SENSES}")
        if champion.scheme != corpus.scheme and corpus.scheme.name != senses:
            reason = f"its senses ({corpus.scheme.name}) are not those of {uri} ({champion.scheme.name})"
            return Decision(False, f"{reason}. {_OTHER_SENSES}")
        if unread := [it for it in corpus.languages if not champion.reads(it)]:
            return Decision(
                False, f"{uri} has not learnt its language ({unread[0] or 'und'}). {_OTHER_SENSES}"
            )
        rival = score_part(folder, corpus, "dev").f1s
        if f1s > rival and f1s[0] == rival[0]:
            return Decision(True, f"it labels this dev set as well as {uri}, and parses it better")
        verb = "beats" if f1s > rival else "does not beat"
        reason = f"its F1 of {f1s[0]:.4f} on this dev set {verb} the {rival[0]:.4f} of {uri}"
        return Decision(f1s > rival, reason, rival[0])

    return _decide(uri, promote, corpus.name, compare)


def _decide(
    uri: str | None, promote: Promote, data: str, compare: Callable[[Path, Manifest], Decision]
) -> Decision:
    """Settle the cases that need no score. For the rest, call `compare` with the champion's bundle."""
    if promote != "auto":
        return Decision(promote == "always", f"--promote is {promote}")
    if uri is None:
        return Decision(True, "there was none")
    try:
        folder, _ = registry.download_bundle(uri)
        champion = read_manifest(folder)
        if champion.data == SAMPLE and data != SAMPLE:
            return Decision(True, f"{uri} was trained on the sample corpus, and this one on real data")
        if champion.data != SAMPLE and data == SAMPLE:
            return Decision(
                False, f"a model of the sample corpus never displaces {uri}, trained on real data"
            )
        return compare(folder, champion)
    except GtsenseError as error:
        # The new model is registered: a bad champion must not fail its run.
        return Decision(False, f"{uri} could not be scored ({error}). Use --promote always to replace it")
