# docs/runbook.md says what to do about each.
groups:
  - name: ridgeline
    rules:
      - alert: RidgelineDown
        expr: up{job=~"ridgeline.*"} == 0 or absent(up{job=~"ridgeline.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ or $labels.instance "Ridgeline" }} cannot be scraped.'

      - alert: RidgelineNotReady
        expr: ridgeline_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been loading or stopping for 15 minutes."

      - alert: RidgelineNotAccepting
        expr: ridgeline_accepting == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no file descriptors for new connections."

      - alert: RidgelineMemoryShort
        expr: |
          sum without (use) (ridgeline_memory_bytes)
          / ignoring (limit) ridgeline_limit{limit="max_memory_bytes"} > 0.7
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Clients hold most of the memory that {{ $labels.instance }} allows them."

      - alert: RidgelineWrongAnswer
        expr: ridgeline_culler_switched_off == 1
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.culler }} culler of {{ $labels.instance }} failed a spot check."

      - alert: RidgelineGpuFailing
        expr: |
          increase(ridgeline_gpu_failures_total[15m]) > 0
          or ignoring (state) max without (state) (ridgeline_gpu_state{state="failed"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "The CPU is standing in for the GPU of {{ $labels.instance }}."

      - alert: RidgelineOverloaded
        expr: |
          sum by (job, instance) (rate(ridgeline_refusals_total{reason!="credentials"}[5m]))
          / sum by (job, instance) (rate(ridgeline_calls_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is refusing over 1% of calls."
          most_refused_client: >-
            {{ with printf "topk(1, rate(ridgeline_client_refusals_total{instance=%q}[5m]))" $labels.instance | query -}}
            {{ . | first | label "client" }}{{ end }}

      - alert: RidgelineSlowCalls
        expr: |
          histogram_quantile(0.99, sum by (job, instance, method, le) (
            rate(ridgeline_call_duration_seconds_bucket{method!~"PlanRoutes|Stream(Viewshed|Coverage|Reach|TravelTimes)|JoinScene"}[5m])
          )) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 of {{ $labels.method }} on {{ $labels.instance }} is over a second."
          busiest_client: >-
            {{ with printf "topk(1, rate(ridgeline_client_work_seconds_total{instance=%q}[5m]))" $labels.instance | query -}}
            {{ . | first | label "client" }}{{ end }}

      - alert: RidgelineDeadlinesPassing
        expr: |
          rate(ridgeline_client_deadlines_exceeded_total[5m])
          / rate(ridgeline_client_calls_total[5m]) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the calls of {{ $labels.client }} to {{ $labels.instance }} time out."
          busiest_client: >-
            {{ with printf "topk(1, rate(ridgeline_client_work_seconds_total{instance=%q}[5m]))" $labels.instance | query -}}
            {{ . | first | label "client" }}{{ end }}

      - alert: RidgelineSlowTicks
        expr: rate(ridgeline_scene_late_ticks_total[5m]) / rate(ridgeline_scene_ticks_total[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The scene {{ $labels.scene }} on {{ $labels.instance }} cannot keep up with real time."

      - alert: RidgelineStalledClients
        expr: increase(ridgeline_stalled_calls_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has cancelled calls that were not being read."

      - alert: RidgelineBadCredentials
        expr: rate(ridgeline_refusals_total{reason="credentials"}[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.instance }} keep coming without a good token."

      - alert: RidgelineReloadFailed
        expr: ridgeline_last_reload_succeeded == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} kept its old terrain or credentials."

      - alert: RidgelineTerrainsDiffer
        expr: count by (job) (count by (job, terrain_hash) (ridgeline_server_info)) > 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The replicas of {{ $labels.job }} hold different terrains."

      - alert: RidgelineCertificateExpiring
        expr: ridgeline_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} has under 14 days left."
