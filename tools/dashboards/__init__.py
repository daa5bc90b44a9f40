"""The Grafana dashboards. `make docs` writes them to deploy/grafana/dashboards."""
