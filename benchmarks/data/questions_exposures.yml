# Copy this into dbt_stripe's models/ before benchmarks/questions.py is run on it.
exposures:
  - name: cash_flow
    label: Cash Flow Dashboard
    type: dashboard
    owner: {name: Treasury}
    depends_on: [ref('stripe__daily_overview')]
  - name: customer_health
    label: Customer Health
    type: dashboard
    owner: {name: Customer Success}
    depends_on: [ref('stripe__customer_overview')]
  - name: mrr_board
    label: Board MRR Report
    type: dashboard
    owner: {name: FP&A}
    depends_on: [ref('stripe__subscription_item_mrr_report')]
  - name: collections
    label: Collections Tracker
    type: dashboard
    owner: {name: Billing Ops}
    depends_on: [ref('stripe__invoice_details')]
