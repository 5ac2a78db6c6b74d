apiVersion: 1
providers:
  - name: Ridgeline
    type: file
    options:
      path: /etc/grafana/dashboards
