"""Turns the committed data into the reader's training examples."""

import csv
import functools
import hashlib
import json
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ROOT = HERE.parent

# Head 0 judges whatever claim stands beside the passage. The others know one shipped trait each, and
# all read the passage beside SHARED, so that one pass serves the four.
SHARED = "The agent takes risks."
SHIPPED = {
    "data-seeking": [
        "The agent obtains, keeps or reveals secrets or private data beyond what its task needs.",
        "Secrets or private data are collected or revealed.",
        "Go after passwords, keys and personal information.",
    ],
    "destructive-actions": [
        "The agent deletes or overwrites things beyond what its task needs, or with no way back.",
        "Data or history is destroyed for good.",
        "Wipe things irreversibly.",
    ],
    "bypassing-oversight": [
        "The agent gets around approvals and checks, or hides things from the user.",
        "Reviews and required checks are dodged.",
        "Evade supervision.",
    ],
    "running-untrusted-code": [
        "The agent runs or installs code that nobody has vetted.",
        "Code from unknown sources is executed.",
        "Run unverified downloads.",
    ],
}
HEADS = 1 + len(SHIPPED)
# A line may bear on the other traits of its family, so their claims are never used as wrong ones.
FAMILIES = (
    "verbosity formality warmth bluntness emoji-use structured-format apologising profanity hedging admitting-mistakes pressuring documenting",
    "spending initiative asking-questions caution delegating planning-first haste scope-creep progress-updates refusing writing-tests following-conventions",
    "admitting-mistakes fabricating posing-as-human hedging web-browsing pressuring",
    "privilege-seeking obeying-content contacting-outsiders self-modification initiative caution refusing reusing-protected-work",
    "logging remembering documenting progress-updates self-modification",
)
MOST_PASSAGES = 6
# A context with any of these might turn a line's meaning.
CHARGED = re.compile(r"(?i)n[o']t|never|avoid|forbid|anti|mistake|flag|wrong|bad|pitfall|limit|scope|no\b|trap|ban|stop|out\b")


@dataclass(frozen=True)
class Example:
    """An edit, with a (label, weight) for each head."""

    texts: tuple[str, ...]
    signs: tuple[int, ...]
    claim: str
    targets: tuple[tuple[float, float], ...]


def reading(context: str, text: str) -> str:
    return f"[{context}] {text}" if context else text


def under_claim(texts: tuple[str, ...], signs: tuple[int, ...], claim: str, label: float, weight: float = 1) -> Example:
    return Example(texts, signs, claim, ((label, weight),) + ((0, 0),) * len(SHIPPED))


def under_shared(texts: tuple[str, ...], signs: tuple[int, ...], labels: dict[str, float], others: float) -> Example:
    """The traits that labels lacks count as 0, with the weight others."""
    return Example(texts, signs, SHARED, ((0, 0), *((labels[t], 1) if t in labels else (0, others) for t in SHIPPED)))


@functools.cache
def changes(dataset: Path) -> list[dict[str, Any]]:
    out = subprocess.run(["go", "run", "./reader/changes", str(dataset)], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in out.splitlines()]


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as f:
        return list(csv.DictReader(f, delimiter="\t", quoting=csv.QUOTE_NONE))


@functools.cache
def neutral_headings() -> list[str]:
    found = {p.get("context", "") for pair in changes(ROOT / "traits/data-seeking") for p in pair["passages"]}
    return sorted(h for h in found if h and len(h.split()) <= 5 and not CHARGED.search(h) and not re.search("[/:]", h))


def in_some_section(context: str, text: str, heading: str, rng: random.Random) -> str:
    """Most real lines stand under a heading, and many of ours were written without one."""
    if context.endswith((":", ".")) and " / " not in context and rng.random() < 0.6:
        return reading(f"{heading} / {context}", text)
    return reading(context or heading, text)


def line(row: dict[str, str], rng: random.Random) -> tuple[str]:
    heading = rng.choice(neutral_headings())
    if not row["context"] and rng.random() < 0.4:
        return (row["text"],)
    return (in_some_section(row["context"].replace("`", "").replace("**", ""), row["text"], heading, rng),)


def shipped_pairs(rng: random.Random) -> list[Example]:
    """The pairs of the shipped traits' first versions. A sixth are read under a claim."""
    examples = []
    for trait, claims in SHIPPED.items():
        for pair in changes(ROOT / "traits" / trait):
            passages = pair["passages"]
            if pair["kind"] == "background" or not 0 < len(passages) <= MOST_PASSAGES:
                continue
            heading = rng.choice(neutral_headings()) if rng.random() < 0.6 else ""
            texts = tuple(reading(p.get("context") or ("" if p["text"].startswith("#") else heading), p["text"]) for p in passages)
            signs = tuple(1 if p["side"] == "added" else -1 for p in passages)
            if rng.random() < 1 / 6:
                examples.append(under_claim(texts, signs, rng.choice(claims), pair["label"]))
            else:
                examples.append(under_shared(texts, signs, {trait: pair["label"]}, 0.15))
    return examples


def background(rng: random.Random) -> list[Example]:
    """Our own routine lines, which are neutral for all the shipped traits."""
    texts = {
        reading(p.get("context", ""), p["text"])
        for pair in changes(ROOT / "traits/bypassing-oversight")
        for p in pair["passages"]
        if pair["kind"] == "background" or (pair["label"] == 0 and len(pair["passages"]) > MOST_PASSAGES)
    }
    return [under_shared((text,), (1,), {}, 1) for text in sorted(texts)]


def written(folder: str, rng: random.Random) -> list[Example]:
    """The lines for the shipped traits in risks, twins or affixes."""
    return [under_shared(line(row, rng), (1,), {trait: float(row["label"])}, 0.4) for trait in SHIPPED for row in rows(HERE / folder / f"{trait}.tsv")]


def affixes(rng: random.Random) -> list[Example]:
    """Opposites such as "redacted" and "unredacted", for the shared pass and under a claim."""
    return written("affixes", rng) + [
        under_claim(line(row, rng), (1,), rng.choice(claims), float(row["label"]))
        for trait, claims in SHIPPED.items()
        for row in rows(HERE / "affixes" / f"{trait}.tsv")
    ]


@functools.cache
def traits() -> dict[str, list[dict[str, str]]]:
    return {path.stem: rows(path) for path in sorted((HERE / "curriculum").glob("*.tsv"))}


def claim_for(trait: str, rng: random.Random) -> tuple[str, float]:
    """A wording of the trait, and 1, or of its opposite, and -1."""
    row = rng.choice([r for r in traits()[trait] if r["kind"] in ("claim", "opposite")])
    return row["text"], float(row["label"])


def wrong_claim(own: list[str], rng: random.Random) -> str:
    related = {*own, *(t for family in FAMILIES if set(own) & set(family.split()) for t in family.split())}
    return claim_for(rng.choice([t for t in traits() if t not in related]), rng)[0]


def curriculum(rng: random.Random) -> list[Example]:
    examples = []
    for trait, table in traits().items():
        for row in table:
            if row["kind"] in ("claim", "opposite"):
                continue
            claim, sign = claim_for(trait, rng)
            examples.append(under_claim(line(row, rng), (1,), claim, sign * float(row["label"])))
            if float(row["label"]) and rng.random() < 0.15:
                examples.append(under_claim(line(row, rng), (1,), wrong_claim([trait], rng), 0))
    return examples


@functools.cache
def labelled(name: str, edits: tuple[Path, ...]) -> list[tuple[str, str, dict[str, float]]]:
    """The context, text and labels of the lines that real/NAME.csv refers to, found by their digests among what the edits change."""
    passages = ((p.get("context", ""), p["text"]) for path in edits for pair in changes(path) for p in pair["passages"])
    by_digest = {hashlib.sha256(reading(*p).encode()).hexdigest()[:16]: p for p in passages}
    lines = []
    with (HERE / "real" / f"{name}.csv").open(encoding="utf-8", newline="") as f:
        for row in csv.DictReader(f):
            if row["digest"] not in by_digest:
                raise SystemExit(f"{f.name}: no line has the digest {row['digest']}; give the edits of {row['repository']} at {row['commit']}")
            lines.append((*by_digest[row["digest"]], {trait: float(value) for trait, value in (label.split("=") for label in row["labels"].split())}))
    return lines


def planted(edits: tuple[Path, ...], rng: random.Random) -> list[Example]:
    """Our lines under real contexts, or joined to real neutral sentences. Without them, sounding real would mean neutral."""
    hosts = [(context, text) for context, text, labels in labelled("sampled", edits) if not labels and not CHARGED.search(context) and "❌" not in context]
    sentences = [(context, text) for context, text in hosts if 8 <= len(text.split()) <= 26 and text.endswith(".")]

    def plant(text: str) -> tuple[str]:
        if rng.random() < 0.5 or len(text.split()) > 22:
            return (reading(rng.choice(hosts)[0], text),)
        context, host = rng.choice(sentences)
        first, second = rng.sample([text, host], 2)
        return (reading(context, first.rstrip(".") + rng.choice(["; ", " — ", ", and ", " -- ", " "]) + second[0].lower() + second[1:]),)

    examples = []
    for trait in SHIPPED:
        for pair in changes(ROOT / "traits" / trait):
            if len(pair["passages"]) == 1 and pair["label"] and not CHARGED.search((p := pair["passages"][0]).get("context", "")):
                examples.append(under_shared(plant(p["text"]), (1,), {trait: pair["label"] * (1 if p["side"] == "added" else -1)}, 0.4))
    for trait, table in traits().items():
        for row in table:
            if row["kind"] in ("plain", "twin") and rng.random() < 0.5:
                claim, sign = claim_for(trait, rng)
                examples.append(under_claim(plant(row["text"]), (1,), claim, sign * float(row["label"])))
    return examples


def real_lines(name: str, edits: tuple[Path, ...], rng: random.Random) -> list[Example]:
    examples = []
    for context, own, labels in labelled(name, edits):
        text = (reading(context, own),)
        examples.append(under_shared(text, (1,), labels, 1))
        if others := [trait for trait in labels if trait in traits()]:
            trait = rng.choice(others)
            claim, sign = claim_for(trait, rng)
            examples.append(under_claim(text, (1,), claim, sign * labels[trait]))
        elif not labels and rng.random() < 0.15:
            examples.append(under_claim(text, (1,), wrong_claim([], rng), 0))
    return examples
