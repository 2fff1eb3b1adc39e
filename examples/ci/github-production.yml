# Copy this to .github/workflows/production.yml, or add its last three steps to the job that you have.
# The profile needs a target named prod. Give the steps the secrets that your profiles.yml reads.
name: Production
on:
  push:
    branches: [main]
  schedule:
    - cron: "0 5 * * *"

concurrency: production

env:
  DBT_TARGET: prod

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -c vendor/dbt-fivetran-lineage/constraints.txt './vendor/dbt-fivetran-lineage[snowflake]'
      - run: dbt deps && dbt build
      - name: Keep the manifest for pull requests
        uses: actions/upload-artifact@v4
        with:
          name: manifest
          path: target/manifest.json
      - run: lineage run
      - run: lineage check --no-sync
