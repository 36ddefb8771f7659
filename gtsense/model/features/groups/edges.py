"""The words and capitals at the arguments' edges, each alone and with the connective."""

from gtsense.model.features.resources import Resources
from gtsense.model.features.text import Words


def extract(text: Words, resources: Resources) -> list[str]:
    first, second = text.lower1 or [""], text.lower2 or [""]
    capitals = "".join(
        "A" if start[:1].isupper() else "a"
        for start in (text.relation.connective.text, *text.arg1[:1], *text.arg2[:1])
    )
    names = [f"capitals={capitals}", f"first1={first[0]}", f"last1={first[-1]}", f"first2={second[0]}"]
    if text.head:
        names += [f"{name}|{text.head}" for name in names]
    return [
        *names,
        f"firsts={first[0]} {second[0]}",
        f"two2={' '.join(second[:2])}",
        f"last2={second[-1]}",
        f"ending2={second[0][-3:]}",
    ]
