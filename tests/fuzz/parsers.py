"""Each parser, as a function of a folder and a text, with samples that it reads."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import quoteattr

from fivetran_lineage.dbt.reader import read_artifacts
from fivetran_lineage.glossary.term_files import read_terms
from fivetran_lineage.integrations.readers.incidents import parse_incidents
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.sheets import read_sheet
from fivetran_lineage.policies.gaps import read_accepted
from fivetran_lineage.settings.file import read_settings
from fivetran_lineage.warehouses.profiles import read_target

from tests.readers import test_informatica as informatica
from tests.readers import test_manta as manta
from tests.readers import test_openlineage_events as events
from tests.readers import test_powerbi as powerbi
from tests.readers import test_query_log as query_log
from tests.readers import test_tableau as tableau
from tests.readers import test_talend as talend
from tests.support.ingest import ingest
from tests.support.manifests import Artifacts

DEMO = Path(__file__).parents[2] / "examples/demo"


def _in_xml(text):
    return re.sub(r"[\x00-\x08]", "", text)


def _cases(test):
    return [case[0] for case in test.pytestmark[0].args[1]]


def _dax(folder, text):
    measures = [{"name": "m", "expression": text}]
    return powerbi.read_model(folder, powerbi.model(columns="abc", measures=measures))


def _m(folder, text):
    content = powerbi.model(text)
    content["tables"].append(powerbi.model(name="Other")["tables"][0])
    return powerbi.read_model(folder, content)


def _tableau(folder, text):
    field = f"<column name='[x]'><calculation formula={quoteattr(_in_xml(text))}/></column>"
    return ingest("tableau", tableau.book(folder, tableau.datasource(rest=field)))


def _informatica(folder, text):
    ports = [("a", "INPUT"), ("b", "INPUT"), ("o", "OUTPUT", _in_xml(text))]
    wires = informatica.wires("src.a>e.a src.b>e.b e.o>t.o")
    return informatica.read(folder, informatica.step("e", "Expression", ports) + wires)


def _java(folder, text):
    return talend.read(folder, talend.tmap(_in_xml(text)), "tMap")


def _java_row(folder, text):
    return talend.read(folder, talend.node("tJavaRow", "x", CODE=_in_xml(text)), "tJavaRow")


def _java_query(folder, text):
    return talend.read(folder, talend.tmap("row1.b"), "tMap", _in_xml(text))


def _script(dialect):
    def read(folder, text):
        (folder / "z.sql").write_text("insert into s.z (a) select a from s.y")
        (folder / "a.sql").write_text(text, "utf-8")
        return ingest("sql", folder, dialect=dialect)

    return read


def _logged(folder, text):
    texts = ["insert into z (a) select a from y", *text.split(";")]
    return query_log.read(folder, [query_log.row(n % 60, each) for n, each in enumerate(texts)])


def _file(name, read):
    def read_saved(folder, text):
        (folder / name).write_text(text, "utf-8", newline="")
        return read(folder / name)

    return read_saved


def _ingested(kind, name):
    return _file(name, lambda path: ingest(kind, path))


def _terms(path):
    return read_terms([path], [])


def _target(path):
    (path.parent / "dbt_project.yml").write_text("name: shop\nprofile: shop")
    return read_target(find_project(path.parent))


def _manifest():
    with TemporaryDirectory() as folder:
        project = Artifacts(Path(folder))
        project.source("raw", columns={"a": {"name": "a", "description": "A."}})
        project.model("m", "select a from {raw}", config={"meta": {"owner": "x"}, "tags": ["t"]})
        project.write()
        return json.loads(project.manifest_path.read_text())


_OUTPUT = {"type": "duckdb", "path": "{{ env_var('UNSET', 'a') | upper }}.duckdb"}
_OUTPUT |= {"threads": "{{ (4 - 2) | as_number }}", "schema": "{% if 1 %}a{% endif %}"}
_PROFILES = {"shop": {"target": "dev", "outputs": {"dev": _OUTPUT}}}
_BODY = """select max(n) into v from s.limits;
    for r in (select a from s.u) loop insert into s.t (a) values (r.a); end loop;
    if p > 0 then insert into s.t (a, p) select x, p from s.u; else v := 1; end if;
    execute immediate 'delete from s.t'; exception when others then null;"""
_TSQL = """create procedure dbo.fill @day date as begin try
    declare @top int select @top = max(n) from dbo.limits
    select id, case when a > 0 then b else 0 end as b into #w from dbo.u
    if @day is not null insert into dbo.t (id, b) select id, b from #w
    else update dbo.v set n = @top exec (@sql) end try begin catch print 'x' end catch
    GO
    create view dbo.w as select id from dbo.t"""
_MANUAL = {
    "edges": [{"from": "x://a/b/c", "to": "s.t.a", "role": "identity", "author": "F", "note": "r"}],
    "suppress": [{"from": "t.a", "to": "u.b", "author": "F", "reason": "r"}],
    "notes": [{"to": "t", "author": "F", "note": "n"}],
}
_MANTA = [f"{kind},{row}" for kind, text in manta.FILES.items() for row in text.splitlines()]
_LOG = "create temp table w as select a from u where b in (1, 'x'); use schema d.s; "
_LOG += "insert into t (a) select a from identifier('w'); alter table t swap with v; drop table w"

#: Text within a file that is otherwise sound. At its worst it is a gap.
LANGUAGES = {
    "dax": (_dax, _cases(powerbi.test_dax)),
    "m": (
        _m,
        [f"let S = {powerbi.SOURCE}, A = {s} in A" for s in _cases(powerbi.test_power_query)],
    ),
    "tableau formula": (_tableau, _cases(tableau.test_formulas)),
    "informatica formula": (_informatica, _cases(informatica.test_roles_in_expressions)),
    "java": (_java, ['row1.a > 0 ? row1.b.trim() : DigestUtils.md5(row1.b + "c") /* d */']),
    "java row": (_java_row, ["if (input_row.a > 0) { output_row.x = (String) input_row.b; }"]),
    "java query": (_java_query, ['"select id, mail from " + context.schema + ".p where a=\'" + x']),
    "t-sql": (_script("tsql"), [_TSQL]),
    "pl/pgsql": (
        _script("postgres"),
        [f"create procedure f(p int) language plpgsql as $x$ declare v int; begin {_BODY} end $x$"],
    ),
    "pl/sql": (
        _script("oracle"),
        [f"create procedure f(p in number) is v number; begin {_BODY} end;\n/\n"],
    ),
    "snowflake scripting": (
        _script("snowflake"),
        [f"set x = 1; create procedure f(p int) returns int as $$ begin {_BODY} end $$;"],
    ),
    "logged sql": (_logged, [_LOG]),
}

#: Whole files, which may be refused.
FILES = {
    "tmdl": (_ingested("powerbi", "T.tmdl"), [powerbi.TMDL]),
    "workbook": (_ingested("tableau", "a.twb"), [tableau.DEMO.read_text()]),
    "powercenter": (_ingested("informatica", "a.xml"), [informatica.DEMO.read_text()]),
    "manta": (_ingested("manta", "a.csv"), ["\n".join(_MANTA)]),
    "query log csv": (_ingested("query-log", "a.csv"), [query_log.DEMO.read_text()]),
    "manual csv": (_ingested("manual", "a.csv"), ['from,to,author,reason\nt.a,"s.u.b",F,why\n']),
    "manual yaml": (_ingested("manual", "a.yml"), [json.dumps(_MANUAL)]),
    "sheet": (_file("a.csv", lambda p: read_sheet(p, ["id"])), ['id;text\n1;"a ""b""\nc"\n']),
    "glossary": (_file("a.csv", _terms), ["term,definition,synonyms\nARR,Yearly,a;b\n"]),
    "profiles.yml": (_file("profiles.yml", _target), [json.dumps(_PROFILES)]),
    "accepted gaps": (
        _file("lineage_gaps.yml", lambda path: read_accepted(path.parent)),
        ["gaps:\n- model.shop.a.*\n- 'b.c'\n"],
    ),
    "lineage.yml": (
        _file("lineage.yml", lambda path: read_settings(path.parent)),
        [(DEMO / "lineage.yml").read_text()],
    ),
}

_FACET = events.into_key(events.field("email", "DIRECT", "IDENTITY"))
_FACET["dataset"] = [events.field("id", "INDIRECT", "FILTER")]
_SETTINGS = {
    "policies": {"no_clear_pii": {"exposures": ["mailer"]}},
    "notifications": {"slack": {"default": "#a", "owners": {"a": "#b"}, "send": ["gaps"]}},
    "publish": {"max_retired": 0.5, "alation": {"sources": {"a": "7"}}, "targets": ["dev"]},
    "ingest": {"connections": {"a": "b"}, "sources": [{"kind": "sql", "path": "a"}]},
}
_RULE = {"comparisons": [{"full_table_id": "raw:shop.orders", "field": "a"}], "description": "d"}
_CHECK = {"run_config": {"_metadata": {"check_type": "a"}}, "results": {"success": False}}
_INCIDENTS = [
    {"payload": {"group_id": "a:b", "event_list": [{"table_name": "t", "rule": _RULE}]}},
    {"table": {"full_name": "s.t"}, "check_runs": [_CHECK | {"completed_at": "2026-03-01T09:00Z"}]},
]

#: JSON and YAML that parses, and is of another shape than it should be.
DOCUMENTS = {
    "events": (_ingested("openlineage", "a.json"), [[events.event(_FACET)]]),
    "model.bim": (_ingested("powerbi", "a.bim"), [{"model": powerbi.model()}]),
    "query log": (
        _ingested("query-log", "a.json"),
        [[query_log.row(1, "insert into t (a) select a from u")]],
    ),
    "incident": (lambda _, text: parse_incidents(json.loads(text)), _INCIDENTS),
    "manual edges": (FILES["manual yaml"][0], [_MANUAL]),
    "profiles": (FILES["profiles.yml"][0], [_PROFILES]),
    "manifest": (_file("manifest.json", lambda p: read_artifacts(p, None, False)), [_manifest()]),
    "settings": (FILES["lineage.yml"][0], [_SETTINGS]),
    "terms": (
        _file("a.yml", _terms),
        [{"terms": [{"term": "ARR", "definition": "Yearly", "synonyms": ["a"]}]}],
    ),
}
