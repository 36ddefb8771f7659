"""Settings of a model, and presets: the YAML files that hold them with their search spaces."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct

from gtsense.core.errors import GtsenseError, UsageError

PRESET_FORMAT = 1
PRESETS = Path(__file__).parents[1] / "presets"
DEFAULT_PRESET = "paper"
NETWORKS = ("explicit", "non_explicit")  # that label senses
FINDER = "finder"
GATE, ONE_PASS, SHORTCUTS = "gate", "one_pass", "shortcuts"
PASSES = {f"{name}_pass": name for name in NETWORKS}
QUICK = {GATE: "explicit", **PASSES}  # each shortcut's network, and the full network that it replaces
COMPONENTS = (*NETWORKS, FINDER)  # those with a section of their own, which a search can tune
ADAPTERS, USUAL_RANK = "adapters", 16
SECTIONS = (*COMPONENTS, SHORTCUTS, ADAPTERS)
CORPUS, GOOGLE_NEWS = "corpus", "google-news"  # values of `vectors` that are not paths
PDTB3_KEYS = ("usual_count", "usual_margin", "unrelated", "usual_weight")  # only that scheme can use them

Count = Annotated[int, Meta(ge=0)]
Size = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]
Share = Annotated[float, Meta(gt=0, le=1)]
Weight = Annotated[float, Meta(ge=0)]


class Range(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One dimension of a search space. It ranges over integers if its setting is an integer."""

    low: int | float
    high: int | float
    log: bool = False


class NetworkSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """One network's shape and training. Stored files rely on these defaults: never change one."""

    features: dict[str, bool] = {}
    min_count: Size = 2
    max_features: Size = 100_000
    feature_scale: Weight = 1.0
    bag_scale: Weight = 1.0
    withhold: Fraction = 0.0
    prior: Weight = 0.0
    prior_margin: Weight = 0.0
    usual_count: Weight = 0.0
    usual_margin: Weight = 0.0
    usual_weight: Weight = 0.0
    unrelated: Annotated[float, Meta(ge=0, le=10)] = 0.0

    encoder: str = "none"
    encoder_dropout: Fraction = 0.0
    lstm1: Size = 64
    lstm2: Size = 64
    lstm3: Size = 64
    lstm4: Size = 64
    lstm5: Size = 64
    lstm6: Size = 64
    layers: tuple[Size, ...] = ()
    word_head: bool = False
    int8: bool = False
    # These three are in stored files, from when a network could train whole layers: see `Settings.migrated`.
    trained_layers: Count = 0
    encoder_rate: Annotated[float, Meta(gt=0)] = 3e-5
    connective_loss: Weight = 0.0

    dense1: Count = 0
    dense2: Count = 0
    dropout1: Fraction = 0.0
    dropout2: Fraction = 0.0

    optimizer: Literal["sgd", "adam"] = "sgd"
    learning_rate: Annotated[float, Meta(gt=0)] = 0.1
    schedule: Literal["constant", "linear"] = "constant"
    feature_penalty: Weight = 0.0
    encoder_penalty: Weight = 0.0
    averaging: Weight = 0.0
    batch_size: Size = 32
    epochs: Size = 20
    patience: Size = 3

    search: dict[str, Range] = {}

    def identity(self) -> dict[str, Any]:
        """The values in the keys by which work resumes. A setting added since format 1 counts only if it is set."""
        values = msgspec.structs.asdict(self)
        return {key: value for key, value in values.items() if value or key not in PDTB3_KEYS}


class FinderSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The finder's shape and training. It reads the explicit network's encoder, frozen, if that is a transformer."""

    fitted: bool | None = None  # by default, only on a documents corpus
    embedding: Size = 64
    width: Size = 128
    depth: Size = 5
    argument_lstm: Size = 96
    dropout: Fraction = 0.25
    encoder_dropout: Fraction = 0.2
    word_dropout: Fraction = 0.05
    withhold: Fraction = 0.0
    learning_rate: Annotated[float, Meta(gt=0)] = 0.003
    decay: Weight = 0.05
    batch_size: Size = 8
    epochs: Size = 8
    patience: Size = 8

    search: dict[str, Range] = {}


class Shortcuts(Struct, frozen=True, forbid_unknown_fields=True):
    """Ways to run the transformer less often. Each has a small network of its own, and is off by default."""

    settled: Fraction = 0.0  # predict: skip the encoder if surface features alone are this confident
    one_pass: bool = False  # parse: take the senses from the states that the finder has
    reread: Fraction = 0.0  # and read a pair again where its two best senses are closer than this
    gate_penalty: Weight = 10.0
    pass_penalty: Weight = 0.12
    min_count: Size = 4


class AdapterSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Low-rank adapters for the transformer's upper layers, which are trained before any component."""

    rank: Count = 0  # 0 leaves the transformer as it is
    frozen_layers: Size = 4
    learning_rate: Annotated[float, Meta(gt=0)] = 1.5e-3
    head_rate: Annotated[float, Meta(gt=0)] = 2e-3
    text_share: Share = 1.0  # of the running text, in each epoch
    explicit_share: Share = 0.05  # and of the cut-out pairs, if there is running text
    non_explicit_share: Share = 0.35
    batch_subwords: Size = 1000
    epochs: Size = 3
    patience: Size = 3


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that determines a model except its data."""

    preset: str = "custom"
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    multilingual: bool = False
    vectors: str = CORPUS
    clusters: Size = 1000
    inquirer: str = ""
    transformer: str = "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"
    explicit: NetworkSettings = msgspec.field(default_factory=NetworkSettings)
    non_explicit: NetworkSettings = msgspec.field(default_factory=NetworkSettings)
    finder: FinderSettings = msgspec.field(default_factory=FinderSettings)
    shortcuts: Shortcuts = msgspec.field(default_factory=Shortcuts)
    adapters: AdapterSettings = msgspec.field(default_factory=AdapterSettings)
    mix: dict[str, Weight] = {}  # by name, how far the model follows each of several corpora
    calibration_mix: dict[str, Weight] = {}  # and how far its confidences do, if not as in `mix`
    labelled_like: dict[str, str] = {}  # by name, the corpus whose labellers and guide another one shares

    def network(self, name: str) -> NetworkSettings:
        if name not in QUICK:
            return getattr(self, name)
        shortcuts, replace = self.shortcuts, msgspec.structs.replace
        quick = replace(self.network(QUICK[name]), min_count=shortcuts.min_count, search={})
        if name == GATE:
            return replace(quick, encoder="none", prior=1.0, feature_penalty=shortcuts.gate_penalty)
        return replace(quick, encoder=ONE_PASS, encoder_penalty=shortcuts.pass_penalty, unrelated=0)

    def component(self, name: str) -> NetworkSettings | FinderSettings:
        return self.finder if name == FINDER else self.network(name)

    def encoding(self, component: str) -> NetworkSettings:
        """The settings that decide a component's encoder."""
        return self.explicit if component == FINDER else self.network(component)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy. A network's key without `explicit.` or `non_explicit.` changes both.

        The finder's keys begin with `finder.`, and `finder` alone switches it on or off.
        """
        tree = msgspec.to_builtins(self)
        for key, value in changes.items():
            _assign(tree, key, value)
        try:
            return msgspec.convert(tree, type(self), strict=False)
        except msgspec.ValidationError as error:
            raise UsageError(f"Bad setting: {error}. docs/training.md lists the settings.") from error

    @property
    def trains_whole_layers(self) -> bool:
        return any(self.network(name).trained_layers for name in NETWORKS)

    def migrated(self) -> Self:
        """A copy in which adapters take the place of `trained_layers`."""
        rank = self.adapters.rank or USUAL_RANK * self.trains_whole_layers
        return self.changed({"trained_layers": 0, "search.encoder_rate": None, f"{ADAPTERS}.rank": rank})

    def files(self) -> dict[str, Path]:
        """The settings that name a file or folder of this machine."""
        named = {
            "vectors": self.vectors not in (CORPUS, GOOGLE_NEWS),
            "inquirer": bool(self.inquirer),
            "transformer": Path(self.transformer).is_dir(),
        }
        return {key: Path(getattr(self, key)) for key, is_file in named.items() if is_file}

    def portable(self) -> Self:
        """A copy in which paths are reduced to file names, for storing and sharing."""
        return self.changed({key: path.name for key, path in self.files().items()})

    def identity(self) -> dict[str, Any]:
        values = msgspec.structs.asdict(self) | {name: self.network(name).identity() for name in NETWORKS}
        del values[FINDER]  # not every corpus has a use for it
        unused: tuple[object, ...] = (Shortcuts(), AdapterSettings(), {})
        return {key: value for key, value in values.items() if value not in unused and value is not False}

    def to_yaml(self) -> str:
        """A preset file that gives these settings again."""
        tree = {"format": PRESET_FORMAT, **msgspec.to_builtins(self)}
        return msgspec.yaml.encode(tree).decode()


def _assign(tree: dict[str, Any], key: str, value: Any) -> None:
    first, _, rest = (f"{FINDER}.fitted" if key == FINDER else key).partition(".")
    if first in tree and first not in SECTIONS and not rest:
        tree[first] = value
        return
    networks, key = ([first], rest) if first in SECTIONS else (list(NETWORKS), key)
    field, _, entry = key.partition(".")
    if first in (FINDER, SHORTCUTS, ADAPTERS) and (field not in tree[first] or (entry and field != "search")):
        raise UsageError(f"Unknown setting {rest!r} of the {first}. Choose from {', '.join(tree[first])}.")
    if field not in tree[networks[0]] or (entry and field not in ("features", "search")):
        known = [name for name in (*tree, *NetworkSettings.__struct_fields__) if name not in NETWORKS]
        raise UsageError(
            f"Unknown setting {key!r}. Choose from {', '.join(known)}; a feature group is features.NAME."
        )
    for network in networks:
        if not entry:
            tree[network][field] = value
        elif value is None:
            tree[network][field].pop(entry, None)
        else:
            tree[network][field] = {**tree[network][field], entry: value}


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts. One text may hold several with commas, as `mlflow run -P set=` needs."""
    changes: dict[str, Any] = {}
    for text in assignments:
        for assignment in re.split(r",\s*(?=[\w.]+\s*=)", text):
            key, equals, value = (part.strip() for part in assignment.partition("="))
            if not equals:
                raise UsageError(f"--set needs KEY=VALUE, such as epochs=5, but got {assignment!r}.")
            is_text = isinstance(getattr(Settings(), key, None), str)
            try:
                changes[key] = value if is_text else msgspec.yaml.decode(value)
            except msgspec.DecodeError as error:
                raise UsageError(f"--set {key}: {value!r} is not a YAML value.") from error
    return changes


def packaged_presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}


def load_preset(preset: str = DEFAULT_PRESET) -> Settings:
    """Read a packaged preset by its name, or a user's by its path."""
    packaged = packaged_presets()
    path = packaged.get(preset, Path(preset))
    if not path.is_file():
        raise UsageError(f"No preset {preset!r}. Give a preset file, or one of {', '.join(packaged)}.")
    try:
        tree = msgspec.yaml.decode(path.read_bytes(), type=dict[str, Any])
        version = msgspec.convert(tree.pop("format", 1), int)
    except msgspec.MsgspecError as error:
        raise GtsenseError(f"{path}: not a preset file: {error}") from error
    if version > PRESET_FORMAT:
        raise GtsenseError(f"{path}: preset format {version} is newer than {PRESET_FORMAT}. Upgrade gtsense.")
    base = tree.pop("extends", None)
    if base is not None and str(base) not in packaged:
        raise GtsenseError(f"{path}: `extends` must be one of {', '.join(packaged)}, not {base!r}.")
    changes = {"preset": path.stem}
    # A network's own section wins over the keys that apply to both.
    for key in sorted(tree, key=lambda key: key in SECTIONS):
        changes |= _dotted(key, tree[key])
    try:
        return (load_preset(base) if base else Settings()).changed(changes)
    except UsageError as error:
        raise GtsenseError(f"{path}: {error}") from error


def _dotted(key: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict) and key.rpartition(".")[2] in (*SECTIONS, "features", "search"):
        return {path: leaf for name in value for path, leaf in _dotted(f"{key}.{name}", value[name]).items()}
    return {key: value}
