"""Names and commands for tests of the demo on the emulator."""

from tests.support.cli import lineage

STORE = "DEMO.ANALYTICS_LINEAGE_STORE"
ORDERS, CUSTOMERS = "DEMO.ANALYTICS.FCT_ORDERS", "DEMO.ANALYTICS.DIM_CUSTOMERS"
CHARGES = "DEMO.STRIPE.CHARGE"
HOSTILE = "It's \"fine\"; -- \\' \\\\ \\n {{ 1 }} $$ $x %s 50% /* 第二行 🙂\nand a last \\"


def apply(*flags, code=0):
    return lineage("apply", *flags, "--format", "json", code=code).json


def text_ids(subject):
    texts = lineage("review", "list", "--status", "approved", "--format", "json").json
    return [
        t["description_id"] for t in texts["descriptions"] if t["subject_id"] == subject.lower()
    ]
