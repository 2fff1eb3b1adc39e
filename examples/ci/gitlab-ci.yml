# Add this to .gitlab-ci.yml. The profile needs a target named prod, and one named ci with a schema of
# its own such as "pr_{{ env_var('PR_NUMBER') }}". The role of ci reads production's tables and store.
.lineage:
  image: python:3.11
  variables:
    GIT_SUBMODULE_STRATEGY: recursive
  before_script:
    - pip install -c vendor/dbt-fivetran-lineage/constraints.txt './vendor/dbt-fivetran-lineage[snowflake]'
    - dbt deps

dbt-build:
  extends: .lineage
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: production
  variables:
    DBT_TARGET: prod
  script:
    - dbt build
    - lineage run
    - lineage check --no-sync
  artifacts:
    paths: [target/manifest.json]

# It keeps one comment on each merge request up to date, and builds nothing.
# GITLAB_TOKEN is a project access token with the scope `api`: a job's own token cannot comment.
lineage-impact:
  extends: .lineage
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    DBT_TARGET: ci
    PR_NUMBER: $CI_MERGE_REQUEST_IID
  script:
    - >-
      curl --fail --location --create-dirs --output state/manifest.json
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_DEFAULT_BRANCH/raw/target/manifest.json?job=dbt-build&job_token=$CI_JOB_TOKEN"
    - dbt compile --defer --state state
    - lineage impact --state state --format markdown --fail-on breaks > impact.md
  after_script:
    - |
      test -s impact.md || exit 0
      python - <<'END'
      import os, httpx

      env, body = os.environ, open("impact.md", encoding="utf-8").read()
      api = httpx.Client(base_url=env["CI_API_V4_URL"], headers={"PRIVATE-TOKEN": env["GITLAB_TOKEN"]})
      path = f"/projects/{env['CI_PROJECT_ID']}/merge_requests/{env['CI_MERGE_REQUEST_IID']}/notes"
      notes, page = [], "1"
      while page:
          reply = api.get(path, params={"per_page": 100, "page": page}).raise_for_status()
          notes, page = notes + reply.json(), reply.headers.get("x-next-page")
      ours = [note["id"] for note in notes if note["body"].startswith("<!-- lineage-impact -->")]
      method, url = ("PUT", f"{path}/{ours[0]}") if ours else ("POST", path)
      api.request(method, url, json={"body": body}).raise_for_status()
      END
