import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest

V = "looker://p/views"
TABLES = {"DB.S.T": "ID A B C", "DB.S.U": "ID T_ID X"}
T = """view: t { sql_table_name: db.s.t ;;
  dimension: id { primary_key: yes }
  dimension: a { alias: [old_a] }
  dimension: b {}
  %s
}"""
U = "view: u { sql_table_name: db.s.u ;; dimension: t_id {} dimension: x {} }"
MODEL = """connection: "wh" include: "/views/*.view"
explore: t { join: other { from: u sql_on: ${t.id} = ${other.t_id} ;; } }"""


def project(folder, files):
    for name, text in {"manifest.lkml": 'project_name: "p"', **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def shop(folder, fields="", more="", **files):
    given = {"m.model.lkml": MODEL + more, "views/t.view.lkml": T % fields, "views/u.view.lkml": U}
    return project(folder, given | files)


def read(folder, tables=TABLES, **options):
    return ingest("looker", folder, tables, **options)


def into(found, id):
    """Each input, as "last.parts role", with a ! if it is masked."""
    return {
        f"{'.'.join(e.from_id.removeprefix('db.').split('/')[-2:])} {e.role}{'!' * e.masking}"
        for e in found.graph.edges
        if e.to_id == id
    }


PICK = 'parameter: p { type: unquoted allowed_value: {value: "a"} allowed_value: {value: "c"} }'
FIELDS = {
    "dimension: f { sql: ${TABLE}.c ;; }": {"s.t.c identity"},
    'dimension: f { sql: ${TABLE}."C" -- ${b}\n ;; }': {"s.t.c identity"},
    "dimension: f { sql: c || t.b ;; }": {"s.t.b transformation", "s.t.c transformation"},
    "dimension: f { sql: upper(c) ;; }": {"s.t.c transformation"},
    "dimension: f { sql: ${TABLE}.c:city::string ;; }": {"s.t.c transformation"},
    "dimension: f { sql: sha2(${old_a}) ;; }": {"t.a transformation!"},
    "dimension: f { sql: ${a::date} ;; }": {"t.a transformation"},
    "dimension: f { sql: {% if x %} ${a} {% endif %} {% unless x %} ${b} {% endunless %} ;; }": {
        "t.a identity",
        "t.b identity",
    },
    "dimension: f { sql: ${other.x} ;; }": {"u.x identity"},
    "dimension: f { type: tier tiers: [1, 2] sql: ${a} ;; }": {"t.a transformation"},
    "dimension: f { type: yesno sql: ${a} ;; }": {"t.a transformation"},
    "dimension: f { type: location sql_latitude: ${a} ;; sql_longitude: ${b} ;; }": {
        "t.a transformation",
        "t.b transformation",
    },
    'dimension: f { case: { when: { sql: ${a} = 1 ;; label: "x" } else: "y" } }': {
        "t.a conditional"
    },
    "dimension: f { sql: (select max(x) from db.s.u where t_id = ${id}) ;; }": {
        "s.u.x aggregation",
        "s.u.t_id conditional",
        "t.id conditional",
    },
    "dimension: f { sql: ${a} ;; html: {{ b._value }} ;; }": {"t.a identity"},
    "dimension_group: g { type: time sql: ${a} ;; } dimension: f { sql: ${g_minute15} ;; }": {
        "t.g_minute15 identity"
    },
    "measure: f { type: count }": {"t.id aggregation!"},
    "measure: f { type: count_distinct sql: ${a} ;; }": {"t.a aggregation!"},
    'measure: f { type: max sql: ${a} ;; filters: [b: "x"] }': {
        "t.a aggregation",
        "t.b conditional",
    },
    'measure: f { type: sum_distinct sql: ${a} ;; sql_distinct_key: ${id} ;; filters: { field: b value: "1" } }': {  # noqa: E501
        "t.a aggregation",
        "t.id conditional",
        "t.b conditional",
    },
    "measure: f { type: list list_field: a }": {"t.a aggregation"},
    "measure: f { type: number sql: count(${a}) / 2 ;; }": {"t.a aggregation!"},
    "dimension: f { sql: {% if x %} ${a} {% elsif y %}{% if z %} ${b} {% else %} ${id} {% endif %}"
    "{% else %} null {% endif %} ;; }": {"t.a identity", "t.b identity", "t.id identity"},
    f"{PICK} dimension: f {{ sql: ${{TABLE}}.{{% parameter p %}} ;; }}": {
        "s.t.a identity",
        "s.t.c identity",
    },
    "dimension: f { sql: ${a} || '{{ _user_attributes['x'] }}' ;; }": {"t.a transformation"},
}


@pytest.mark.parametrize("field", FIELDS)
def test_fields(field, tmp_path):
    found = read(shop(tmp_path, field))
    assert into(found, f"{V}/t/f") == FIELDS[field]
    assert not found.gaps and not found.faults


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("${TABLE}.{{ _user_attributes['column'] }}", "known only when a query runs"),
        ("${nothing}", "defines the field nothing"),
        ("${TABLE}.@{NOTHING}", "no constant NOTHING"),
        ("case when (", "does not parse"),
    ],
)
def test_what_is_not_known_is_a_gap_and_no_edge(sql, said, tmp_path):
    found = read(shop(tmp_path, f"dimension: f {{ sql: {sql} ;; }}"))
    assert not into(found, f"{V}/t/f")
    assert any(id == f"{V}/t/f" and said in reason for id, reason in found.graph.gaps)


def test_dimension_groups(tmp_path):
    groups = """dimension_group: c { type: time timeframes: [raw, month] }
    dimension_group: any { type: time sql: ${a} ;; }
    dimension_group: open { type: duration intervals: [day] sql_start: ${c_raw} ;;
      sql_end: ${any_hour} ;; }"""
    found = read(shop(tmp_path, groups))
    assert into(found, f"{V}/t/c_raw") == {"s.t.c identity"}
    assert into(found, f"{V}/t/c_month") == {"s.t.c transformation"}
    assert into(found, f"{V}/t/days_open") == {
        "t.c_raw transformation",
        "t.any_hour transformation",
    }
    assert into(found, f"{V}/t/any_hour") == {"t.a transformation"}
    assert f"{V}/t/c_date" not in found.graph.columns


def test_extends_and_refinements_apply_in_lookers_order(tmp_path):
    def fields(column, names):
        return " ".join(f"dimension: {n} {{ sql: ${{TABLE}}.{column} ;; }}" for n in names)

    files = {
        "m.model.lkml": 'include: "base.view" include: "z.lkml" include: "a.lkml"',
        "base.view.lkml": f"""
            view: one {{ extension: required sql_table_name: d.s.one ;; {fields("one", "fghij")} }}
            view: two {{ extension: required sql_table_name: d.s.t ;; {fields("two", "ghij")} }}
            view: v {{ extends: [one] {fields("own", "hij")} }}""",
        "z.lkml": f"view: +v {{ extends: [two] {fields('z', 'ij')} }}",
        "a.lkml": f'view: +v {{ {fields("a", "j")} dimension: f {{ label: "Only a label" }} }}',
    }
    columns = zip("fghij", ("one", "two", "own", "z", "a"), strict=True)
    expected = {(f"d.s.t.{column}", f"{V}/v/{name}", "identity") for name, column in columns}
    assert read(project(tmp_path, files), None).edges == expected


def test_each_model_has_its_own_views_and_imports(tmp_path):
    hub = {
        "manifest.lkml": 'constant: S { value: "theirs" export: override_optional }',
        "deep/er/v.view.lkml": "view: v { sql_table_name: d.@{S}.v ;; dimension: f {} }",
        "deep/unused.view.lkml": "view: unused { dimension: f {} }",
    }
    files = {
        "manifest.lkml": """project_name: "p"
            local_dependency: { project: "hub" override_constant: S { value: "ours" } }""",
        "a.model.lkml": 'include: "//hub/**/*.view" explore: v {}',
        "b/b.model.lkml": 'include: "/p/a/../b/*.view.lkml" explore: v {}',
        "b/v.view.lkml": "view: v { dimension: f {} }",
    }
    project(tmp_path / "hub", hub)
    assert read(project(tmp_path / "p", files), None).edges == {
        ("d.ours.v.f", f"{V}/a.v/f", "identity"),
        ("v.f", f"{V}/b.v/f", "identity"),
    }


def test_a_view_whose_base_is_missing_names_no_table(tmp_path):
    files = {"m.model.lkml": 'include: "//hub/v.view" view: +v { dimension: f { sql: a ;; } }'}
    found = read(project(tmp_path, files), None)
    assert not found.edges and "defines the view v" in found.gaps[f"{V}/v/f"]


DERIVED = """
view: d { derived_table: { sql:
    select md5(a || 'hunter2') as h, count(*) as n from
    -- if dev -- db.s.scratch
    -- if prod -- ${t.SQL_TABLE_NAME}
    where {% condition day %} c {% endcondition %} group by 1 ;; }
  dimension: h {} filter: day {} dimension: s { sql: md5(${h} || 'hunter2' /* hunter2 */) ;; } }
view: star { derived_table: { sql: select * from ${d.SQL_TABLE_NAME} ;; } dimension: h {} }
view: steps { derived_table: { create_process: {
    sql_step: create temporary table w as select x from db.s.u ;;
    sql_step: create table ${SQL_TABLE_NAME} as select x as y from w ;; } } dimension: y {} }
view: native { derived_table: { explore_source: t {
    column: a {} column: y { field: other.x } derived_column: z { sql: y + 1 ;; }
    filters: [t.b: "hunter2"] bind_filters: { from_field: native.a to_field: t.id } } }
  dimension: z {} }"""


def test_derived_tables(tmp_path):
    found, derived = read(shop(tmp_path, more=DERIVED)), "looker://p/derived"
    assert not found.gaps and "hunter2" not in repr(found.graph)
    assert into(found, f"{derived}/d/H") == {"s.t.a transformation!"}
    assert into(found, f"{derived}/d") == {"s.t.c filter", "s.t.a group_by"}
    assert into(found, f"{V}/d/h") == into(found, f"{derived}/star/H") == {"d.H identity"}
    assert into(found, f"{derived}/steps/Y") == {"s.u.x identity"}
    assert into(found, f"{derived}/native/y") == {"u.x identity"}
    assert into(found, f"{derived}/native/z") == {"native.y transformation"}
    rows = {"t.b filter", "t.id filter", "t.a group_by", "u.x group_by"}
    assert into(found, f"{derived}/native") == rows
    assert {e.evidence for e in found.graph.edges if e.to_id.startswith(derived)} == {"sql"}


def test_stars_and_arrays_need_no_catalog(tmp_path):
    model = """
    view: a { derived_table: { sql: select * from `d.s.t` where ok ;; } }
    view: b { derived_table: { sql: select * from ${a.SQL_TABLE_NAME} ;; } dimension: items {} }
    view: item { dimension: price { sql: ${TABLE}.cost.net ;; } }
    explore: b { join: i { from: item sql: left join unnest(${b.items}) as i ;; } }"""
    found = read(project(tmp_path, {"m.model.lkml": model}), None)
    assert into(found, f"{V}/item/price") == {"b.items transformation"}
    assert into(found, "looker://p/derived/b/items") == {"a.items identity"}
    assert into(found, "looker://p/derived/a/items") == {"d.s.t.items identity"}


def test_a_column_comes_from_each_branch_of_a_derived_table(tmp_path):
    view = """view: v { dimension: a {} derived_table: { sql:
      {% if x %} select b as a from d.s.one {% else %} select * from d.s.two {% endif %} ;; } }"""
    found = read(project(tmp_path, {"v.view.lkml": view}), None)
    assert into(found, "looker://p/derived/v/A") == {"d.s.one.b identity", "d.s.two.a identity"}


def test_explores(tmp_path):
    more = """explore: base { extension: required from: t view_name: o
      sql_always_where: ${a} > 0 ;; access_filter: { field: o.b user_attribute: x } }
    explore: e { extends: [base] always_filter: { filters: [o.id: "1"] } }
    explore: +e { join: t { foreign_key: o.a sql_where: ${t.b} = 1 ;; } }"""
    found = read(shop(tmp_path, more=more))
    assert into(found, "looker://p/explores/m/e") == {"t.a filter", "t.b filter", "t.id filter"}
    assert into(found, "looker://p/joins/m/e/t") == {"t.a join", "t.id join", "t.b filter"}
    assert into(found, "looker://p/joins/m/t/other") == {"t.id join", "u.t_id join"}
    assert "looker://p/explores/m/base" not in found.graph.tables


BOARDS = """
- dashboard: base
  extension: required
  elements:
  - {name: one, model: m, explore: t, fields: [t.b]}
- dashboard: plain
  extends: base
  elements:
  - {name: one, fields: [t.some*], filters: {t.id: '>1'}}
  - {name: words, type: text}
- dashboard: merged
  elements:
  - name: two
    merged_queries:
    - model: m
      explore: t
      fields: [total]
      more: !ruby/hash:Hash {a: b}
      dynamic_fields: '[{"measure": "total", "based_on": "other.x", "type": "sum"}]'
  filters:
  - {name: f, type: field_filter, model: m, explore: t, field: t.b}
"""


def test_dashboards_use_only_their_fields_and_joins(tmp_path):
    found = read(shop(tmp_path, "set: some { fields: [a] }", **{"b.dashboard.lookml": BOARDS}))

    def used(name):
        ids = {id for id, to in found.dependencies if to == f"looker://p/dashboards/{name}"}
        return {id.removeprefix("looker://p/") for id in ids}

    always = {"explores/m/t", "views/t"}
    assert used("plain") == always | {"views/t/a", "views/t/id"}
    assert used("merged") == always | {"views/u", "views/u/x", "views/t/b", "joins/m/t/other"}
    assert into(found, "looker://p/dashboards/plain") == {"t.id filter"}
    assert not used("base") and not found.gaps


COUNT = "measure: f { type: count %s }"
LINK = 'link: { url: "%s" }'
BEHIND = [
    (COUNT % "drill_fields: [a, other.x, unjoined.y]", "", "t/a u/x"),
    (COUNT % "" + " drill_fields: [s*, -b] set: s { fields: [a, b, s*] }", "", "t/a"),
    (COUNT % "drill_fields: [b]" + " drill_fields: [a]", "", "t/b"),
    ("dimension: f { sql: 1 ;; } drill_fields: [a]", "", ""),
    (
        COUNT % "drill_fields: [g]" + " measure: g { type: count drill_fields: [f, a] }",
        "",
        "t/g t/a",
    ),
    (COUNT % "drill_fields: [a, other.x]", "explore: +t { fields: [ALL_FIELDS*, -t.a] }", "u/x"),
    (COUNT % "drill_fields: [other*]", "explore: +t { join: other { fields: [t_id] } }", "u/t_id"),
    (
        COUNT % (LINK % "{{ a._value }}"),
        "view: +t { %s }" % (COUNT % (LINK % "{{ b }}")),
        "t/a t/b",
    ),
    (COUNT % (LINK % "{{ link }}&fields=t.a,other.x&limit=5"), "", "t/a u/x"),
    (COUNT % (LINK % "/explore/m/u?fields=u.x"), "explore: u {}", "u/x"),
    (COUNT % 'action: { param: { value: "{{ a._value }}" } param: { value: "b" } }', "", "t/a"),
    (
        COUNT % "html: {% if id._value %}{{ row['t.a'] }}{% endif %}{{ value | b }} ;;",
        "",
        "t/id t/a",
    ),
    (COUNT % "html: {% assign a = other.x._value %}{{ a }} {{ t.b }} ;;", "", "u/x t/b"),
    ("dimension: f { sql: 1 ;; order_by_field: a required_fields: [b] }", "", "t/a t/b"),
]


@pytest.mark.parametrize(("fields", "more", "expected"), BEHIND)
def test_a_dashboard_has_what_its_drills_and_links_show(fields, more, expected, tmp_path):
    board = "- {dashboard: d, elements: [{model: m, explore: t, fields: [t.f]}]}"
    found = read(shop(tmp_path, fields, more, **{"b.dashboard.lookml": board}))
    used = {id for id, to in found.dependencies if to == "looker://p/dashboards/d"}
    assert used & found.graph.columns.keys() == {f"{V}/{n}" for n in ("t/f", *expected.split())}
    assert not found.gaps and not found.faults


def test_a_join_may_give_its_view_another_table(tmp_path):
    more = "explore: +t { join: old { from: u sql_table_name: db.s.v ;; sql_on: ${old.x} = 1 ;; } }"
    found = read(shop(tmp_path, more=more), TABLES | {"DB.S.V": "T_ID X"})
    assert into(found, "looker://p/joins/m/t/old") == {"m.t.old.x join"}
    assert into(found, f"{V}/m.t.old/x") == {"s.v.x identity"}
    assert into(found, f"{V}/u/x") == {"s.u.x identity"}


def test_a_mapped_connection_spans_databases_and_comes_before_the_default(tmp_path):
    more = """view: short { sql_table_name: s.t ;; dimension: a {} }
    view: full { sql_table_name: raw.s.t ;; dimension: a {} }"""
    options = {"settings": {"connections": {"wh": "db"}}, "database": "raw"}
    found = read(shop(tmp_path, more=more), TABLES | {"RAW.S.T": "A"}, **options)
    assert into(found, f"{V}/short/a") == {"s.t.a identity"}
    assert into(found, f"{V}/full/a") == {"raw.s.t.a identity"}


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("views/u.view.lkml", "view: u {\n dimension: x { type: string; }\n}", 2),
        ("views/u.view.lkml", "view: u {\n\n dimension: x { sql: x\n }\n}", 3),
        (
            "views/u.view.lkml",
            "view: u {\n dimension: x { sql: x }\n measure: y { sql: y ;; } }",
            2,
        ),
        ("views/u.view.lkml", "view: u {\n dimension: x { sql: x\n html: y ;; } }", 2),
        ("views/u.view.lkml", "view: u {\n dimension: x { sql: x } measure: y { sql: y ;; } }", 2),
        ("manifest.lkml", 'project_name: "p"\nconstant: c {', 2),
        ("views/u.view.lkml", "view: u {\n dimension: x {}\n", 2),
        ("views/u.view.lkml", "view: u {}\n}\nview: w {}", 2),
        ("views/u.view.lkml", 'view: u {\n label: "x\n}', 2),
        ("views/u.view.lkml", "view: u {\n dimension: x\n}", 2),
        ("m.model.lkml", "\nexplore t {}", 2),
        ("b.dashboard.lookml", "- dashboard: b\n  title: a: b\n", 2),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_removes_nothing(name, text, line, tmp_path):
    good = read(shop(tmp_path, "set: some { fields: [a] }", **{"b.dashboard.lookml": BOARDS}))
    (tmp_path / name).write_text(text)
    [fault] = read(tmp_path).faults
    assert f"{name}, line {line}:" in fault
    assert into(read(tmp_path), f"{V}/t/a") == {"s.t.a identity"}
    again = read(tmp_path, earlier=good)
    assert again.edges == good.edges and again.dependencies >= good.dependencies
    assert not again.gaps and again.graph.columns == good.graph.columns


@pytest.mark.parametrize("lost", ["hub", "u.view.lkml"])
def test_a_lost_import_or_an_emptied_file_removes_nothing(lost, tmp_path):
    project(tmp_path / "hub", {"w.view.lkml": 'include: "//p/m.model" view: w { dimension: x {} }'})
    folder = shop(tmp_path / "p", more=' include: "//hub/w.view" explore: w {}')
    good = read(folder)
    if lost == "hub":
        (tmp_path / "hub").rename(tmp_path / "gone")
    else:
        (folder / "views" / lost).write_text("")
    first = read(folder)
    assert first.edges < good.edges and not read(folder, earlier=first).faults
    again = read(folder, earlier=read(folder, earlier=good))
    assert again.edges == good.edges and lost in again.faults[0]


def test_other_input_is_refused(tmp_path):
    (tmp_path / "a.twb").write_text("<workbook/>")
    for path, said in ((tmp_path / "a.twb", "Tableau"), (tmp_path, "no .lkml"), (None, "a path")):
        with pytest.raises(InputError, match=said):
            read(path)
