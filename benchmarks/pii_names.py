"""Precision and recall of the rules that find personal data by name, with no language model."""

import argparse
import csv
from pathlib import Path

from fivetran_lineage.pii.names import classify, is_doubtful

DATA = Path(__file__).with_name("data")


def measure(part: str, show_errors: bool) -> None:
    with (DATA / f"pii_names_{part}.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            ((row["column"], row["table"], row["data_type"]), row["label"] or None)
            for row in csv.DictReader(file)
        ]
    judged = [(column, label, classify(*column)) for column, label in rows]
    hits = [(label, found) for _, label, found in judged if label and found]
    missed = [column for column, label, found in judged if label and not found]
    flagged = sum(bool(found) for _, _, found in judged)
    print(
        f"{part}: {len(rows)} names, precision {len(hits) / flagged:.3f}, "
        f"recall {len(hits) / (len(hits) + len(missed)):.3f}, "
        f"right class {sum(label == found for label, found in hits) / len(hits):.3f}; "
        f"{sum(is_doubtful(*column) for column in missed)} of {len(missed)} misses are doubtful"
    )
    for column, label, found in judged if show_errors else ():
        if label != found:
            print(f"  {column}: {label}, not {found}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["tuning", "held_out"])
    parser.add_argument("--errors", action="store_true", help="list each wrong answer")
    arguments = parser.parse_args()
    for each in arguments.parts:
        measure(each, arguments.errors)
