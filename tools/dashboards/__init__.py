"""The Grafana dashboards. `python -m tools.dashboards` writes them to deploy/grafana/dashboards."""
