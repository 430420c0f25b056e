"""What this replica counts for Prometheus."""

from prometheus_client import Counter, Histogram

requests = Histogram(
    "tradewind_request_seconds",
    "How long API requests took.",
    ["method", "route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
assignments = Counter("tradewind_assignments_sent", "Assignments sent to clusters.")
reports = Counter("tradewind_reports_recorded", "Clusters' reports that were committed.")
pushed_back = Counter(
    "tradewind_pushed_back", "Requests and connections refused, and agents slowed.", ["what"]
)
cloud_calls = Counter("tradewind_cloud_calls", "Calls to AWS for the inventory.")
cloud_reads = Counter("tradewind_cloud_reads", "Reads of accounts' scopes.", ["result"])
