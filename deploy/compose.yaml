# A server with its dashboard at http://localhost:3000. Every port is published on loopback only.
#   docker compose -f deploy/compose.yaml up --build
name: ridgeline

services:
  ridgeline:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # For a terrain of your own, put --database=/data/world.rdb in place of --demo, and add:
    #   volumes: ["/path/to/folder:/data:ro"]
    command:
      - --demo
      - --listen=0.0.0.0:50051
      - --metrics=0.0.0.0:9464
      - --allow-plaintext
      - --log-format=json
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:9464:9464"]
    healthcheck:
      test: [CMD, ridgeline, info]
      interval: 10s
      start_period: 5m
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 15s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.42.0
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.6.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ridgeline.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  prometheus:
