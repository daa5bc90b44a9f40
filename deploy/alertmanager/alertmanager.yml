route:
  # Alerts only show on Alertmanager's page. To send them on, put `webhook` here, and your address below.
  receiver: nobody
  # A switch that takes 200 cameras with it makes one message.
  group_by: [alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 4h

receivers:
  - name: nobody
  - name: webhook
    webhook_configs:
      - url: https://on-call.example.org/wayfield
        send_resolved: true
        # http_config:
        #   authorization:
        #     credentials_file: /etc/alertmanager/token
