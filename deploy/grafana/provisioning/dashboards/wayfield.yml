apiVersion: 1
providers:
  - name: wayfield
    folder: Wayfield
    type: file
    options:
      path: /var/lib/grafana/dashboards
