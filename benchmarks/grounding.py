"""The share of a language model's drafts that name nothing outside their context.

Run it in a project after `lineage describe`. It reads the audit log, and asks the model nothing.
"""

import json

from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.workspace.workspace import Workspace


def main() -> None:
    with Workspace(find_project(), read_only=True) as workspace:
        store = workspace.store
        prompts = store.select("audit_log", ["prompt"], "event = 'prompt'")
        drafts = store.select("drafts", ["flag"], "author like 'llm:%' and kind <> 'pii_class'")
    asked = (json.loads(json.loads(prompt)[1]["content"]) for (prompt,) in prompts)
    retried = {
        (json.dumps(message["context"]), key)
        for message in asked
        for key, facts in message.get("items", {}).items()
        if "do_not_name" in facts
    }
    flagged = sum(bool(flag) for (flag,) in drafts)
    print(f"{len(drafts)} drafts in {len(prompts)} requests")
    print(f"grounded at the first try: {1 - len(retried) / len(drafts):.0%}")
    print(f"grounded after the retry: {1 - flagged / len(drafts):.0%}")


if __name__ == "__main__":
    main()
