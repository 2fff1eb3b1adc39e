"""A person's text for a landed column, from the source database or from an installed package."""

import json

import pytest
from fivetran_lineage.integrations.readers.sql.comments import comments_in

from tests.support.shop import CUSTOMERS, STAGING

SAID = "It's where we write;\nnever go on."
DUMPS = {
    "postgres_rds": """\\restrict key
        SET search_path = '';
        CREATE FUNCTION public.f() RETURNS void AS $$ COMMENT ON TABLE x IS 'No.'; $$ LANGUAGE sql;
        COMMENT ON EXTENSION plpgsql IS 'No.';
        COMMENT ON COLUMN public."Customer"."Id" IS NULL;
        COMMENT ON TABLE public."Customer" IS 'People.';
        COMMENT ON COLUMN public."Customer"."EmailAddress"
          IS 'It''s where we write;\nnever go on.';""",
    "aurora": """/*!40101 SET NAMES utf8 */;
        USE `public`;
        CREATE TABLE `Customer` (`Id` int NOT NULL AUTO_INCREMENT,
          `EmailAddress` varchar(80) DEFAULT NULL COMMENT 'It\\'s where we write;\\nnever go on.',
          PRIMARY KEY (`Id`), KEY `by_mail` (`EmailAddress`) COMMENT 'No.'
        ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COMMENT='People.';""",
    "sql_server": """EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'People.' ,
            @level0type=N'SCHEMA',@level0name=N'public',
            @level1type=N'TABLE',@level1name=N'Customer'
        GO
        EXECUTE [sys].[sp_addextendedproperty] N'MS_Description',
            N'It''s where we write;\nnever go on.',
            N'SCHEMA', [public], N'TABLE', [Customer], N'COLUMN', [EmailAddress];
        EXEC sp_addextendedproperty 'MS_Description', 'No.', 'SCHEMA', 'public', 'TABLE',
            'Customer', 'INDEX', 'by_mail'""",
}


@pytest.mark.parametrize("connector", DUMPS)
def test_each_databases_dump_gives_the_same_comments(connector):
    assert set(comments_in(DUMPS[connector], connector)) == {
        ("public", "customer", None, "People."),
        ("public", "customer", "emailaddress", SAID),
    }


@pytest.mark.parametrize("connector", DUMPS)
def test_windows_line_ends_change_no_comment(connector):
    saved = DUMPS[connector].replace("\n", "\r\n")
    assert SAID in {each.text for each in comments_in(saved, connector)}


def test_only_the_calls_that_sql_server_would_run_give_comments():
    call = "EXEC sp_addextendedproperty 'MS_Description', '{}', 'SCHEMA', dbo, 'TABLE', {}"
    script = [
        "-- Don't edit.",
        call.format("Kept -- whole.", "a"),
        "CREATE TABLE [Bob's] (id int)",
        "-- " + call.format("No.", "b"),
        f"/* {call.format('No.', 'c')} */",
        call.format("Kept.", "[exec_log]") + ";",
        "ALTER TABLE a ADD b int",
    ]
    assert list(comments_in("\n".join(script), "sql_server")) == [
        ("dbo", "a", None, "Kept -- whole."),
        ("dbo", "exec_log", None, "Kept."),
    ]


def test_a_comment_at_the_source_describes_the_landed_column_and_its_copies(drafted):
    drafted.write("lineage.yml", {"fivetran": {"source_comments": {"shop": "shop.sql"}}})
    assert "which is not a file" in drafted.lineage("sync", code=2).err
    drafted.write("shop.sql", DUMPS["postgres_rds"])
    drafted.lineage("run")
    landed, copy = drafted.text(f"{CUSTOMERS}.email_address"), drafted.text(f"{STAGING}.email")
    assert (landed["text"], landed["status"]) == (SAID, "documented")
    assert (copy["text"], copy["author"]) == (SAID, "inherited")
    assert drafted.text(CUSTOMERS, "table")["text"] == "People."

    drafted.write("shop.sql", "COMMENT ON COLUMN archive.customer.emailaddress IS 'Another.';")
    assert "has no comment on a table" in drafted.lineage("run").err
    assert drafted.text(f"{CUSTOMERS}.email_address")["author"] == "rules"


@pytest.mark.parametrize(("package", "is_taken"), [("postgres_source", True), ("stripe", False)])
def test_a_packages_docs_describe_its_connectors_tables(drafted, package, is_taken):
    path = drafted.root / "target/manifest.json"
    manifest = json.loads(path.read_text())
    columns = {
        "DATA": {"description": "{{ doc('data') }}"},
        "id": {"description": "{{ var('x') }}"},
    }
    source = {
        "package_name": package,
        "name": "customers",
        "loader": "Fivetran",
        "columns": columns,
    }
    manifest["disabled"][f"source.{package}.app.customers"] = [source]
    block = {"package_name": package, "name": "data", "block_contents": "All the rest."}
    manifest["docs"][f"doc.{package}.data"] = block
    path.write_text(json.dumps(manifest))
    drafted.lineage("sync")
    rows = drafted.rows("lineage__columns")
    described = {
        row["column_name"]: row["description"] for row in rows if row["table_id"] == CUSTOMERS
    }
    assert (described["data"], described["id"]) == ("All the rest." if is_taken else None, None)
