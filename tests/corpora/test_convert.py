import json
import os
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gtsense.core.errors import GtsenseError
from gtsense.corpora import importers, load_corpus
from gtsense.corpora.importers.pdtb_folder import tokenise
from gtsense.corpora.importers.pdtb_senses import NoSense, convert_sense
from gtsense.io.relations import read_relations

TEXT = (
    "\ufeff.START\r\n\r\nMr. Núñez didn't sail, he said, on Monday.\r\n"
    '"If gales blow," he added, "then we wait."\r\n'
)
REASON = "Contingency.Cause.Reason"
FAULTS = Path(__file__).parents[1] / "faults"


def line(kind, arg1, arg2, *senses, connective="", inserted="", verdict="", text=TEXT):
    """A pipe line. Spans are given by their words, with `|` between the pieces."""

    def span(words):
        return ";".join(f"{text.index(w)}..{text.index(w) + len(w)}" for w in words.split("|") if w)

    fields = {0: kind, 1: span(connective), 7: inserted, 14: span(arg1), 20: span(arg2), 27: verdict}
    fields |= dict(zip((8, 9, 11, 12), senses, strict=False))
    return "|".join(fields.get(index, "") for index in range(34))


SAILING = "Mr. Núñez didn't sail|on Monday"
LINES = [
    line("Explicit", "we wait", "gales blow", "Contingency.Condition.Arg2-as-cond", connective="If|then"),
    line("Implicit", SAILING, "gales blow", "Contingency.Cause+Belief.Reason+Belief", inserted="because"),
    line("Implicit", SAILING, "gales blow", "Expansion.Equivalence", "Expansion.Manner.Arg1-as-manner"),
    line("EntRel", "he said", "he added"),
    line("Implicit", "he said", "we wait", "Expansion.Conjunction", verdict="Rejected"),
    line("Implicit", "sail", "we wait", "Contingency.Purpose.Arg2-as-goal"),
    line("Explicit", "sail", "blow", "Comparison.Contrast"),
    line("NoRel", "Monday", "gales"),
    line("Implicit", "Mond", "gales", "Comparison.Contrast"),
]


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def document(name="wsj_0201", lines=LINES, text=TEXT):
    write(f"gold/02/{name}.pipe", "\ufeff" + "\r\n".join(lines) + "\r\n\r\n")
    write(f"raw/deep/er/{name}.txt", text)


def convert(out="out", **options):
    return importers.convert(Path("gold"), Path(out), Path("raw"), **options)


def relations(folder):
    return [json.loads(row) for row in Path(folder, "relations.json").read_bytes().splitlines()]


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_offsets_land_on_the_words_despite_bom_crlf_and_discontinuous_spans():
    document()
    convert()
    explicit, implicit, entity = relations("out")

    def words(span):
        return [TEXT[begin:end] for begin, end, *_ in span["TokenList"]]

    assert words(explicit["Connective"]) == ["If", "then"]
    assert words(implicit["Arg1"]) == ["Mr.", "Núñez", "did", "n't", "sail", "on", "Monday"]
    assert implicit["Arg1"]["RawText"] == "Mr. Núñez didn't sail on Monday"
    assert [token[3:] for token in implicit["Arg2"]["TokenList"]] == [[2, 2], [2, 3]]
    assert implicit["Connective"] == {"CharacterSpanList": [], "RawText": "because", "TokenList": []}
    assert implicit["Sense"] == [REASON, "Expansion.Restatement"]
    assert (entity["Type"], entity["Sense"], entity["DocID"]) == ("EntRel", ["EntRel"], "wsj_0201")
    assert Path("out/raw/wsj_0201").read_bytes() == TEXT.encode()
    senseless = Path("out/relations-no-senses.json").read_bytes().splitlines()
    assert json.loads(senseless[0]) == explicit | {"Sense": [], "Type": ""}


def test_connectives_are_written_in_lower_case_and_read_as_the_text_spells_them():
    document(lines=[LINES[0], line("Implicit", "sail", "blow", REASON, inserted="Because")])
    convert()
    assert [relation["Connective"]["RawText"] for relation in relations("out")] == ["if then", "because"]
    for name in ("relations.json", "relations-no-senses.json"):
        explicit, implicit = read_relations(f"out/{name}")
        assert (explicit.connective.text, implicit.inserted) == ("If then", "Because")
    assert load_corpus("out").digest == "e3c5f8224159b4e0a139e53d4fe213706fb12be4f8c19bdc3a14dd724380cc98"
    write("edited.json", Path("out/relations.json").read_text().replace('"if then"', '"if"'))
    assert next(read_relations("edited.json")).connective.text == "if"


def spans(folder):
    """Each relation's words, as its offsets find them in the text that was written."""
    found = []
    for relation in relations(folder):
        text = Path(folder, "raw", relation["DocID"]).read_bytes().decode()
        extents = (relation[name]["CharacterSpanList"] for name in ("Arg1", "Connective", "Arg2"))
        found.append(tuple(" ".join(text[begin:end] for begin, end in span) for span in extents))
        assert all(end <= len(text) for _, end in relation["Arg2"]["CharacterSpanList"])
    return found


@pytest.mark.parametrize("name", ["pipe-crlf", "pipe-past-end", "pipe-senses"])
def test_pipe_files_as_other_teams_write_them_keep_every_relation(name):
    conversion = importers.convert(FAULTS / name / "ann", Path("out"), FAULTS / name / "raw")
    assert spans("out") == [
        ("The river rose", "", "The bridge was closed"),
        ("The bridge was closed", "so", "we turned back"),
        ("The map was wet", "", "We were lost"),
        ("Nobody had a compass", "but", "the stars were out."),
    ]
    senses = [relation["Sense"] for relation in relations("out")]
    assert senses == [["Contingency.Cause.Result"]] * 3 + [["Comparison.Concession"]]
    assert ("other line ends" in conversion.text()) == (name == "pipe-crlf")


FORMS = [(mark, end) for mark in ("", "\ufeff") for end in ("\n", "\r\n")]


@pytest.mark.parametrize("annotated", FORMS)
@pytest.mark.parametrize("saved", FORMS)
def test_a_text_saved_again_with_other_line_ends_or_mark_gives_the_same_words(annotated, saved):
    sentences = ["Gales blew", "We waited", "Night fell", "Nobody slept"]
    text = annotated[0] + annotated[1].join(sentences)
    pairs = list(pairwise(sentences))
    document(
        "talk", [line("EntRel", *pair, text=text) for pair in pairs], saved[0] + saved[1].join(sentences)
    )
    convert()
    assert spans("out") == [(first, "", second) for first, second in pairs]


def test_shifted_offsets_are_noticed_in_a_script_without_spaces():
    text = "河水上涨。\n桥被关闭。\n我们回家。\n"
    document("talk", [line("EntRel", "河水上涨", "桥被关闭", text=text)], text.replace("\n", "\r\n"))
    convert()
    assert spans("out") == [("河水上涨", "", "桥被关闭")]


@pytest.mark.parametrize(
    "change", [lambda text: text[:-4], lambda text: text[4:], lambda text: text.replace("river", "old river")]
)
@pytest.mark.parametrize("name", ["pipe-crlf", "pipe-past-end"])
def test_a_text_that_differs_in_its_words_is_still_refused(name, change):
    write("raw/walk.txt", change((FAULTS / name / "raw/walk.txt").read_bytes().decode()))
    with pytest.raises(GtsenseError, match="exactly as it was annotated"):
        importers.convert(FAULTS / name / "ann", Path("out"), Path("raw"))


def test_the_command_accounts_for_every_line_and_file(gtsense):
    document()
    write("gold/README", "Annotated in spring.")
    result = gtsense("convert", "--from", "pdtb", "gold", "out", "--raw", "raw")
    assert [" ".join(row.split()) for row in result.stdout.splitlines()] == [
        "Relations kept: 3",
        "Lines left out: 6",
        "1 joined to a line with the same arguments",
        "1 Rejected",
        "1 Contingency.Purpose has no CoNLL sense",
        "1 Explicit with no connective span",
        "1 NoRel",
        "1 a span begins or ends inside a word",
        "Senses left out of lines that have another: 1",
        "1 Expansion.Manner has no CoNLL sense",
        "Files left out: 1",
        "1 no pipe lines",
    ]
    assert "--split conll" in result.stderr
    assert "--raw" in gtsense("convert", "--from", "pdtb", "gold", "out", status=2).stderr


@pytest.mark.parametrize(
    ("label", "fifteen", "second"),
    [
        ("Temporal.Synchronous", "Temporal.Synchrony", "Temporal.Synchronous"),
        ("Contingency.Cause+belief. Reason+BELIEF", REASON, "Contingency.Cause+Belief"),
        ("Contingency.Cause.NegResult", "Contingency.Cause.Result", "Contingency.Cause"),
        ("Contingency.Negative-cause.NegResult", "Contingency.Cause.Result", "Contingency.Negative-cause"),
        ("Comparison.Contrast [i.e. unlike]", "Comparison.Contrast", "Comparison.Contrast"),
        ("Contingency.Cause", "Contingency.Cause", "Contingency.Cause"),
        (
            "Contingency.Negative-condition.Arg1-as-negCond",
            "Contingency.Condition",
            "Contingency.Negative-condition",
        ),
        (
            "Expansion.Substitution.Arg2-as-subst",
            "Expansion.Alternative.Chosen alternative",
            "Expansion.Substitution",
        ),
        ("expansion.disjunction", "Expansion.Alternative", "Expansion.Disjunction"),
    ],
)
def test_senses_map_to_the_fifteen_or_to_their_second_level(label, fifteen, second):
    assert (convert_sense(label, "conll-en"), convert_sense(label, "level-2")) == (fifteen, second)


@pytest.mark.parametrize("label", ["Cmparison.Contrast", "Contingency.Cause.Reson"])
def test_a_misspelt_sense_is_not_guessed(label):
    with pytest.raises(NoSense, match="unknown sense"):
        convert_sense(label, "conll-en")


def test_second_level_output_loads_for_training_without_a_flag():
    for name in ("wsj_0201", "wsj_2201"):
        document(name)
    convert(senses="level-2", split="conll")
    for data in ("out", "out/train"):
        scheme = load_corpus(data).scheme
        assert scheme.name == "own"
        assert {"Contingency.Purpose", "Contingency.Cause+Belief", "EntRel"} <= set(scheme.senses)
    write("out/conversion.json", '{"version": 2, "files": {}}')
    with pytest.raises(GtsenseError, match="version 2"):
        load_corpus("out")


@pytest.mark.parametrize(
    ("split", "sections"),
    [
        ("conll", {"train": "02 21", "dev": "22", "test": "23"}),
        ("ji", {"train": "02", "dev": "00", "test": "21 22"}),
    ],
)
def test_wsj_sections_are_split_by_name(split, sections):
    for section in ("00", "02", "21", "22", "23"):
        document(f"wsj_{section}01", LINES[:1])
    conversion = convert(split=split)
    assert {
        part: " ".join(r["DocID"][4:6] for r in relations(f"out/{part}")) for part in sections
    } == sections
    assert len(conversion.lines_left_out[f"section outside the {split} split"]) == 1
    document("talk")
    with pytest.raises(GtsenseError, match="one is talk"):
        convert(split=split)


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("raw/deep/er/wsj_0201.txt", "Title\r\n" + TEXT, "line 1: a span cuts a word .* as it was annotated"),
        ("raw/deep/er/wsj_0201.txt", TEXT[:30], r"line 1: Arg1 \(field 14\) ends at \d+, but .* has 30"),
        ("raw/deep/er/wsj_0201.txt", TEXT[1:].encode("latin-1"), r"wsj_0201\.txt, line 3: .*--encoding"),
        ("raw/wsj_0201", TEXT, "its text could be"),
        ("gold/02/wsj_0201.pipe", f"{LINES[0]}\n{LINES[1][:40]}", "line 2: 9 of the 34 fields"),
        ("gold/02/wsj_0201.pipe", LINES[3].replace("..", "-"), r"line 1: Arg1 \(field 14\) is '\d+-\d+'"),
        ("gold/02/wsj_0201.pipe", LINES[3].replace("EntRel", "Entity"), r"type \(field 0\) is 'Entity'"),
        ("gold/02/wsj_0201.pipe", "Explicit|02|01" + "|" * 45, "PDTB-2"),
        ("gold/02/wsj_0201.pipe", LINES[4], "No relation could be kept(?s:.*)Rejected"),
        ("gold/other", LINES[0], "no text named other"),
        ("gold/03/wsj_0201", LINES[0], "both annotate wsj_0201"),
        ("out/raw/notes.txt", "mine", r"no conversion wrote, such as raw/notes\.txt"),
    ],
    ids=range(12),
)
def test_a_fault_is_named_and_changes_no_file(path, content, message):
    document()
    convert()
    write(path, content)
    before = snapshot()
    with pytest.raises(GtsenseError, match=message):
        convert()
    assert snapshot() == before


def test_a_conversion_replaces_an_earlier_one_even_inside_the_source():
    text = TEXT[1:]
    write("talk.ann", line("EntRel", "Núñez", "gales", text=text))
    write("TALK.txt", text.encode("latin-1"))
    for senses in ("conll-en", "level-2"):
        conversion = importers.convert(Path(), Path("out"), Path(), encoding="latin-1", senses=senses)
    assert json.loads(Path("out/conversion.json").read_bytes())["scheme"] == "own"
    assert not conversion.files_left_out
    assert [relation["Arg1"]["RawText"] for relation in relations("out")] == ["Núñez"]
    assert sorted(os.listdir()) == ["TALK.txt", "out", "talk.ann"]


def test_only_force_replaces_an_edited_conversion_and_nothing_a_file_of_the_users():
    document()
    convert()
    written = Path("out/relations.json").read_bytes()
    write("out/relations.json", written.replace(b"EntRel", b"Implicit"))
    before = snapshot()
    with pytest.raises(GtsenseError, match=r"has changed.*--force"):
        convert()
    assert snapshot() == before
    convert(force=True)
    assert Path("out/relations.json").read_bytes() == written
    write("out/notes.txt", "mine")
    with pytest.raises(GtsenseError, match="no conversion wrote"):
        convert(force=True)


def rows(folder):
    return [json.loads(row) for row in Path(folder, "relations.jsonl").read_bytes().splitlines()]


def test_pipe_files_become_a_documents_corpus_whose_spans_skip_the_mark(gtsense):
    document(lines=[*LINES, line("Implicit", "sail", "gales", "Contingency.Cause.NegResult")])
    command = "convert", "--from", "pdtb", "--to", "documents", "gold", "out", "--raw", "raw"
    assert "1  pdtb3 lacks 'Contingency.Cause.NegResult'" in gtsense(*command).stdout
    explicit, implicit, *others = read_relations("out")
    assert (explicit.connective.text, implicit.inserted) == ("If then", "because")
    assert implicit.arg1.extents[0][0] == TEXT.index("Mr.") - 1
    assert implicit.senses == (REASON, "Expansion.Equivalence", "Expansion.Manner.Arg1-as-manner")
    assert [it.senses[0] for it in others] == ["EntRel", "Contingency.Purpose.Arg2-as-goal", "NoRel"]
    assert load_corpus("out").scheme.name == "pdtb3"
    assert "pdtb3 or own" in gtsense(*command, "--senses", "level-2", status=2).stderr
    convert(to="documents", senses="own")
    kept = {"Contingency.Cause.NegResult", "Contingency.Cause+Belief.Reason+Belief"}
    assert kept <= set(load_corpus("out").scheme.senses)


PIECES = [*"ab.,'\"`’“”()-$ \t\r\n\xa0\u2028因😀", "n't", "''", "``", "...", "cannot", "Mr. ", "'tis"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sets(st.integers(0, 60)))
@example("He said, \"it's ''fine''\" and ``left.''", set())
def test_tokens_cover_all_but_spaces_and_never_cross_a_spans_edge(text, cuts):
    tokens = [token for sentence in tokenise(text, sorted(cuts)) for token in sentence]
    assert "".join(text[begin:end] for begin, end in tokens) == "".join(text.split())
    assert not any(begin < cut < end for begin, end in tokens for cut in cuts)


GUM_TEXT = "It rained ( hard ) . We left ."
GUM_TREES = """(ROOT (S (NP-SBJ (PRP It))
  (VP (VBD rained) (PRN (-LRB- -LRB-) (RB hard) (-RRB- -RRB-))) (. .)))

(ROOT (S (NP-SBJ=1 (PRP We)) (VP (VBD left)) (. .)))
"""
GUM_WORDS = """# newpar
1-2\tItrained\t_
1\tIt\t_
2\trained\t_
3\t(\tSpaceAfter=No
4\thard\tSpaceAfter=No
4.1\tfell\t_
5\t)\tSpaceAfter=No
6\t.\t_

# newpar
1\tWe\t_
2\tleft\tSpaceAfter=No
3\t.\t_
"""


@pytest.fixture
def gum():
    pipe = line("Implicit", "It rained ( hard ) .", "We left .", "Contingency.Cause.Result", text=GUM_TEXT)
    splits = {"dev": "b", "test": "c", "test2": "d", "train": "a masked"}
    for name in " ".join(splits.values()).split():
        write(f"gum/rst/gdtb/pdtb/gold/00/{name}", pipe)
        write(f"gum/rst/gdtb/pdtb/raw/00/{name}", "___ " * 9 if name == "masked" else GUM_TEXT)
        write(f"gum/const/{name}.ptb", GUM_TREES)
        write(f"gum/dep/{name}.conllu", GUM_WORDS)
    listing = (
        f"## {part}\n" + "".join(f"  * {n}\n" for n in names.split()) for part, names in splits.items()
    )
    write("gum/splits.md", "# Splits\n" + "".join(listing))
    write("gum/LICENSE.txt", "CC BY")
    return Path("gum").resolve()


def test_gum_becomes_three_parts_with_parses(gum):
    conversion = importers.convert(gum, Path("out"))
    assert conversion.kept == {"train": 1, "dev": 1, "test": 1}
    assert set(conversion.lines_left_out) == {
        "text masked with underscores",
        "document in none of train, dev and test",
    }
    first, second = load_corpus("out").parts["dev"][0].parse
    assert first.words == ("It", "rained", "(", "hard", ")", ".")
    assert second.tree == "( (S (NP (PRP We)) (VP (VBD left)) (. .)) )\n"


@pytest.mark.parametrize(
    ("trees", "message"),
    [(GUM_TREES[:-9], "not a list of"), (GUM_TREES.replace("We", "I"), "tree 2 differs")],
)
def test_gum_trees_must_fit_their_text(gum, trees, message):
    write("gum/const/b.ptb", trees)
    with pytest.raises(GtsenseError, match=rf"b\.ptb.*{message}"):
        importers.convert(gum, Path("out"))
    assert os.listdir() == ["gum"]


@pytest.mark.slow
def test_gum_agrees_with_the_reference_conversion(shared):
    importers.convert(shared / "data/gum", Path("out"))
    for part in ("train", "dev", "test"):
        ours, theirs = relations(f"out/{part}"), relations(shared / "data/gdtb-conll" / part)
        for one, other in zip(ours, theirs, strict=True):
            connective = one["Connective"]
            assert connective["RawText"] == connective["RawText"].lower()
            connective["RawText"] = connective.pop("CasedText", connective["RawText"])
            assert one | {"ID": 0} == other | {"ID": 0}


def test_gum_documents_have_the_spacing_and_paragraphs_of_its_dependency_files(gum):
    importers.convert(gum, Path("out"), to="documents")
    assert Path("out/dev/text/b.txt").read_bytes() == b"Itrained (hard).\n\nWe left.\n"
    assert [(row["arg1"], row["arg2_spans"]) for row in rows("out/dev")] == [("Itrained (hard).", [[18, 26]])]
    write("gum/dep/b.conllu", GUM_WORDS.replace("We", "I"))
    with pytest.raises(GtsenseError, match=r"b\.conllu: its words differ"):
        importers.convert(gum, Path("out"), to="documents")


def test_gum_agrees_with_the_reference_documents(shared):
    importers.convert(shared / "data/gum", Path("out"), to="documents")
    for part in ("train", "dev", "test"):
        folders = Path("out", part), shared / "data/gdtb-documents" / part
        assert rows(folders[0]) == rows(folders[1])
        ours, theirs = ({file.name: file.read_bytes() for file in it.glob("text/*")} for it in folders)
        assert ours == theirs


@pytest.fixture
def repository(gum, tmp_path, monkeypatch):
    """GUM in a local repository that `--data gdtb` is pointed at. Returns a function that runs git there."""

    def git(*arguments):
        command = [
            "git",
            "-C",
            gum,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            *arguments,
        ]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    write("gitconfig", '[protocol]\nallow = never\n[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    write("gum/dep/unneeded.conllu", "large")
    git("init")
    git("config", "uploadpack.allowFilter", "true")
    git("add", ".")
    git("commit", "-m", "Release")
    git("tag", "V11.1.0")
    monkeypatch.setenv("GTSENSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GTSENSE_GDTB_URL", str(gum))
    monkeypatch.setenv("GTSENSE_GDTB_COMMIT", git("rev-parse", "HEAD"))
    return git


def lose_blob(git, path):
    blob = git("rev-parse", f"V11.1.0:{path}")
    Path("gum/.git/objects", blob[:2], blob[2:]).unlink()


def test_gdtb_fetches_only_what_it_needs_once_and_shows_its_credit(repository, gum):
    repository("rm", "-r", "const")
    repository("commit", "-m", "A later state")
    lose_blob(repository, "dep/unneeded.conllu")  # so that asking for it would fail
    first = load_corpus("gdtb")
    assert (first.name, [part[0].doc for part in first.parts.values()]) == ("gdtb", ["a", "b", "c"])
    gum.rename("gone")
    script = "import logging, gtsense.corpora as c; logging.basicConfig(level=20)"
    script += "; print(c.load_corpus('gdtb').digest)"
    again = subprocess.run(["python", "-c", script], check=True, capture_output=True, text=True)
    assert again.stdout.strip() == first.digest
    assert "Zeldes" in again.stderr and "CC BY 4.0" in again.stderr
    assert Path(again.stderr.split(" are in ")[1].strip().removesuffix(".")).read_text() == "CC BY"


def test_gdtb_in_pdtb3_senses_is_a_documents_corpus_cached_beside_the_other(repository):
    natural = load_corpus("gdtb", senses="pdtb3")
    assert (natural.scheme.name, natural.parts["dev"][0].arg2.text) == ("pdtb3", "We left.")
    assert load_corpus("gdtb").parts["dev"][0].arg2.text == "We left ."


def test_gdtb_refuses_a_moved_tag_every_time(repository):
    repository("commit", "--allow-empty", "-m", "Moved")
    repository("tag", "--force", "V11.1.0")
    for _ in range(2):
        with pytest.raises(GtsenseError, match="not the expected"):
            load_corpus("gdtb")


def test_a_broken_download_of_gdtb_is_never_taken_for_a_whole_one(repository):
    lose_blob(repository, "splits.md")
    for _ in range(2):
        with pytest.raises(GtsenseError, match=r"could not be fetched.*GTSENSE_GDTB_URL"):
            load_corpus("gdtb")
    repository("hash-object", "-w", "splits.md")
    assert list(load_corpus("gdtb").parts) == ["train", "dev", "test"]
