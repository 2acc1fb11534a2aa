"""Prints, as CSV, the verified sizes of the one-pole Kakeya sets in F_p^3 for p = 3 mod 4."""

import mathstation

print("p,size")
for p in (3, 7, 11, 19, 23, 31, 43, 47, 59, 67, 71, 79):
    found = mathstation.find("kakeya", {"prime": p, "dimension": 3, "construction": "one-pole"})
    print(f"{p},{found.verdict.value}")
