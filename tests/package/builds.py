PUBLIC_MODELS = [
    "lineage__fivetran_edges",
    "lineage__table_edges",
    "lineage__schema_changes",
    "lineage__sync_runs",
    "lineage__cost",
]
ALL_TESTS = {"data_tests": {"fivetran_lineage": {"+enabled": True}}}
# dbt's arguments for those models and their parents. The user's own models need not be buildable.
OURS = ["--select", *(f"+{model}" for model in PUBLIC_MODELS), "--indirect-selection", "cautious"]
