"""Text that is code in one language or another, and a project that is named with it."""

from tests.support.dbt_project import DbtProject
from tests.support.platform import Platform
from tests.support.shop import Shop, stored

SQL = "a'b\"c\\'; drop table t; -- $$ /* %s ? :x \\"
JINJA = "{{ 7 * 7 }} {% endraw %} {# ${x} $(x) `x`"
HTML = "</script><img src=x onerror=alert(1)><!-- &amp; ]]> <!channel>"
FORMULA = '=hyperlink("x",1+1)'
MARKDOWN = "**b** _i_ [l](x) ![i](x) | ~~s~~ ``` # @all"
LINES = "one\ntwo\tthree\n\n# four"
CONTROL = "bell\x07 \x1b[31mred\x1b]0;title\x07 \x9b"
SCRIPTS = "größe 売上 שלום مرحبا 🙂"
NAMES = [SQL, JINJA, HTML, FORMULA, MARKDOWN, LINES, CONTROL, SCRIPTS]
#: Those that an output for people shows without any change.
PRINTABLE = [SQL, JINJA, HTML, FORMULA, MARKDOWN, SCRIPTS]
TEXT = " ".join([FORMULA, JINJA, HTML, MARKDOWN, LINES, CONTROL, SCRIPTS, "_x000A_", SQL])
CONNECTION = f"@crm {HTML} {JINJA} {SQL}"
OWNER = f"-owner {HTML}\nBcc: x {MARKDOWN}"
REVIEWER = f"+reviewer {HTML} {SQL}"
#: dbt itself cannot rebuild a model with a quote in its name, or select one with a space.
TABLE, MODEL = "it's <i>a|b; -- $$ 表", "od;$(x)&<b>"


def build(folder):
    """Fivetran lands TABLE, with a column for each name. MODEL copies it for an exposure."""
    DbtProject(folder, {"models": {"+post-hook": "{{ fivetran_lineage.restore_metadata() }}"}})
    shop = Shop.at(folder)
    shop.use_plain_profile()
    owner = {"name": OWNER}
    exposure = {"name": "board", "label": HTML + MARKDOWN, "type": "dashboard", "owner": owner}
    shop.write(
        "models/schema.yml",
        {
            "sources": [{"name": "crm", "tables": [{"name": "t", "identifier": TABLE}]}],
            "models": [{"name": MODEL, "config": {"meta": {"owner": OWNER}}}],
            "exposures": [exposure | {"depends_on": [f'ref("{MODEL}")']}],
        },
    )
    config = "{{ config(materialized='table') }}"
    shop.write(f"models/{MODEL}.sql", config + " select * from {{ source('crm', 't') }}")
    platform = Platform()
    connection = platform.connection(CONNECTION, connection_id="crm_id")
    origins = dict(zip(NAMES, NAMES, strict=True)) | {"email": f"email {HTML}{MARKDOWN}"}
    platform.table(connection, (JINJA, MARKDOWN), ("crm", TABLE), origins)
    columns = ", ".join('"' + name.replace('"', '""') + '" text' for name in origins)
    shop.execute(f'create schema crm; create table crm."{TABLE}" ({columns})')
    shop.execute(*platform.statements())
    shop.dbt("run")
    shop.lineage("run")
    # The rules have nothing to say of these, so a steward describes them.
    subjects = "select subject_id from " + stored("subjects") + " where kind in ('table', 'column')"
    for (id,) in shop.values(subjects):
        shop.lineage("review", "edit", id, f"--text={TEXT}", f"--reviewer={REVIEWER}")
