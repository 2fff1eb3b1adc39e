"""The real command, with pygls's client, on a project that has a store in DuckDB."""

import asyncio

import duckdb

from tests.support.editor import editing

STAGING, PEOPLE = "models/stg_customers.sql", "models/people.sql"


def test_an_engineer_reads_breaks_and_mends(drafted):
    manifest = drafted.root / "target" / "manifest.json"
    whole, typed = manifest.read_bytes(), (drafted.root / STAGING).read_text()
    unsaved = "-- \u2028 é\r\nselect '😀😀😀😀😀😀' as a,\tEMAIL,tax_id\r\n"
    unsaved += "from {{ ref('stg_customers') }}"

    listed = "select pii_handling from main_lineage.lineage__pii where column_id like '%rs.email'"
    ((handling,),) = drafted.values(listed)

    async def work(editor):
        assert "last sync of the target 'dev'" in await editor.loaded()
        card = await editor.hover(PEOPLE, "md5(^email)")
        assert "EmailAddress" in card and f"PII class: email ({handling})" in card
        assert "Spent, in euros." in await editor.hover("models/schema.yml", "name: ^total\n")
        assert await editor.hover(PEOPLE, "^md5") is None
        assert await editor.definition(PEOPLE, "md5(^email)") == [("stg_customers.sql", typed)]
        assert {file for file, _ in await editor.references(STAGING, "as ^email")} == {"people.sql"}
        editor.open(PEOPLE, unsaved)
        assert "stg_customers.email" in await editor.hover(PEOPLE, "EMAI^L")
        editor.open(PEOPLE, (drafted.root / PEOPLE).read_text())

        manifest.write_bytes(whole[: len(whole) // 2])
        assert "not valid JSON" in await editor.loaded()
        assert await editor.hover(PEOPLE, "md5(^email)") == card

        manifest.write_bytes(whole)
        drafted.write(STAGING, typed.replace("as email", "as mail"))
        drafted.edit_compiled_sql("stg_customers", "as email", "as mail")
        await editor.until(lambda: len({file for file, *_ in editor.problems()}) == 2)
        *readers, change = (message for *_, message in editor.problems())
        assert change == "stg_customers.email is renamed to mail, which breaks people."
        assert len(readers) == 2 and all(each.startswith("people breaks") for each in readers)

        drafted.write(STAGING, typed)
        manifest.write_bytes(whole)
        await editor.until(lambda: not editor.problems())

    async def session():
        # The project is in a subfolder of what the editor opened.
        async with editing(drafted.root.parent) as editor:
            editor.root = drafted.root
            await work(editor)

    # A writer holds the file throughout, so the server cannot have had a lock on it.
    with duckdb.connect(drafted.warehouse):
        asyncio.run(session())
