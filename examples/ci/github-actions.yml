# Copy this to .github/workflows/. It keeps one comment on each pull request up to date.
# The profile needs a target named ci, with a schema of its own such as "pr_{{ env_var('PR_NUMBER') }}".
# Its role needs to read production's tables and store. Nothing is built or written.
name: Lineage impact
on: pull_request

permissions:
  actions: read
  contents: read
  pull-requests: write

concurrency:
  group: lineage-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  DBT_TARGET: ci
  PR_NUMBER: ${{ github.event.pull_request.number }}

jobs:
  impact:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -c vendor/dbt-fivetran-lineage/constraints.txt './vendor/dbt-fivetran-lineage[snowflake]'
      - name: Fetch production's manifest
        # It is the latest one that github-production.yml uploaded.
        run: gh run download --name manifest --dir state
        env:
          GH_TOKEN: ${{ github.token }}
      - run: dbt deps && dbt compile --defer --state state
      - run: lineage impact --state state --format markdown --fail-on breaks > impact.md
      - name: Comment
        if: ${{ !cancelled() && hashFiles('impact.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
        run: |
          test -s impact.md || exit 0
          id=$(gh api --paginate "$ISSUES/$PR_NUMBER/comments" --jq '.[]
            | select(.user.type == "Bot" and (.body | startswith("<!-- lineage-impact -->")))
            | .id' | head -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@impact.md
          else
            gh api --silent --method POST "$ISSUES/$PR_NUMBER/comments" --field body=@impact.md
          fi
