"""Find the relations of a paragraph, from Python."""

import gtsense

TEXT = (
    "Our town stopped its night bus because too few people rode it. The council saved some money.\n"
    "However, the nurses now walk home in the dark. If it ran only at weekends, it would cost far less."
)

print(TEXT)
for relation in gtsense.load("builtin:fast").parse(TEXT, min_confidence=0.25):
    print(f"\n  {relation.sense}, with confidence {relation.confidence:.2f}")
    print(f"    [{relation.arg1}] {relation.connective or '...'} [{relation.arg2}]")
