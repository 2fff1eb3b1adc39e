"""The project beside this file, and the stores that past releases have left in it."""

import csv
import shutil
from pathlib import Path

from tests.support.dbt_project import REPOSITORY
from tests.support.shop import Shop

HERE = Path(__file__).parent
STORES = HERE / "stores"
FORMATS = sorted(int(path.stem) for path in STORES.glob("*.sql"))
PEOPLE, REVENUE = "warehouse.main.people", "warehouse.main.revenue"
CUSTOMERS, ORDERS = "warehouse.shop.customers", "warehouse.shop.orders"
AWKWARD = 'It\'s "net" of {{ tax }}, $$ and \\.\n売上 <b>=1+1</b>'
SIZE = f'{PEOPLE}."größe ""a"""'
#: By subject and kind: the status, the reviewer, and the text if a steward wrote it.
DECIDED = {
    (f"{REVENUE}.total", "column"): ("approved", "steward-1", None),
    (f"{REVENUE}.largest", "column"): ("approved", "steward-2", None),
    (f"{REVENUE}.typical", "column"): ("stale", "steward-1", None),
    (f"{REVENUE}.order_count", "glossary_term"): ("approved", "steward-1", "Order Count"),
    (REVENUE, "table"): ("approved", "steward-1", None),
    (REVENUE, "story"): ("approved", "steward-1", None),
    (f"{CUSTOMERS}.email", "column"): ("approved", "steward-1", None),
    (f"{CUSTOMERS}.tier", "pii_class"): ("approved", "steward-1", "name"),
    (f"{PEOPLE}.email", "column"): ("approved", "steward-1", None),  # It inherits.
    (f"{PEOPLE}.email", "pii_narrative"): ("approved", "steward-1", None),
    (f"{ORDERS}.amount", "column"): ("approved", "steward-1", AWKWARD),
    (SIZE, "column"): ("approved", "steward-1", "Größe, in capitals."),
}


def unbuilt_project(root):
    """With today's package installed, and Fivetran's tables loaded."""
    shop = Shop.at(shutil.copytree(HERE / "project", root))
    shop.write("packages.yml", {"packages": [{"local": str(REPOSITORY)}]})
    (root / "dbt_packages").mkdir()
    (root / "dbt_packages" / "fivetran_lineage").symlink_to(REPOSITORY)
    shop.execute((root / "warehouse.sql").read_text(encoding="utf-8"))
    return shop


def project_with_store(root, number):
    shop = unbuilt_project(root)
    shop.execute((STORES / f"{number}.sql").read_text(encoding="utf-8"))
    return shop


def assert_decisions_stand(shop):
    rows = {(row["subject_id"], row["kind"]): row for row in shop.rows("lineage__descriptions")}
    for key, (status, reviewer, text) in DECIDED.items():
        assert (rows[key]["status"], rows[key]["reviewer"]) == (status, reviewer), key
        assert text in (None, rows[key]["text"]), key


def rows_of_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
