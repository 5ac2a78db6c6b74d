global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts look for a job whose name begins so. Give each terrain's replicas a job of their own.
  - job_name: ridgeline
    static_configs:
      - targets: ["ridgeline:9464"]
    # For the Helm chart, in place of that:
    # dns_sd_configs:
    #   - {names: [ridgeline-replicas.NAMESPACE.svc.cluster.local], type: A, port: 9464}
