# promtool test rules alerts_test.yml
#
# Each alert must be silent at first, and then fire for instance a and for no other.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - series: up{job="ridgeline", instance="a"}
        values: 1 0x9
      - series: up{job="ridgeline", instance="b"}
        values: 1 0 1x8
      - series: up{job="other", instance="c"}
        values: 0x10
    alert_rule_test:
      - {alertname: RidgelineDown, eval_time: 2m}
      - alertname: RidgelineDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: ridgeline, instance: a}
            exp_annotations: {summary: "a cannot be scraped."}

  - interval: 1m
    input_series:
      - series: ridgeline_ready{job="ridgeline", instance="a"}
        values: 0x20
      - series: ridgeline_ready{job="ridgeline", instance="b"}
        values: 0x9 1x10
    alert_rule_test:
      - {alertname: RidgelineNotReady, eval_time: 9m}
      - alertname: RidgelineNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a}
            exp_annotations: {summary: "a has been loading or stopping for 15 minutes."}

  - interval: 1m
    input_series:
      - series: ridgeline_accepting{job="ridgeline", instance="a"}
        values: 1 0x5
      - series: ridgeline_accepting{job="ridgeline", instance="b"}
        values: 1 0 1x4
    alert_rule_test:
      - {alertname: RidgelineNotAccepting, eval_time: 1m}
      - alertname: RidgelineNotAccepting
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: ridgeline, instance: a}
            exp_annotations: {summary: "a has no file descriptors for new connections."}

  - interval: 1m
    input_series:
      - series: ridgeline_memory_bytes{job="ridgeline", instance="a", use="scenes"}
        values: 40x10
      - series: ridgeline_memory_bytes{job="ridgeline", instance="a", use="messages"}
        values: 35x10
      - series: ridgeline_memory_bytes{job="ridgeline", instance="b", use="scenes"}
        values: 60x10
      - series: ridgeline_limit{job="ridgeline", instance="a", limit="max_memory_bytes"}
        values: 100x10
      - series: ridgeline_limit{job="ridgeline", instance="b", limit="max_memory_bytes"}
        values: 100x10
    alert_rule_test:
      - {alertname: RidgelineMemoryShort, eval_time: 4m}
      - alertname: RidgelineMemoryShort
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a}
            exp_annotations: {summary: "Clients hold most of the memory that a allows them."}

  - interval: 1m
    input_series:
      - series: ridgeline_culler_switched_off{job="ridgeline", instance="a", culler="gpu"}
        values: 0 0 1
      - series: ridgeline_culler_switched_off{job="ridgeline", instance="a", culler="cpu"}
        values: 0 0 0
    alert_rule_test:
      - {alertname: RidgelineWrongAnswer, eval_time: 1m}
      - alertname: RidgelineWrongAnswer
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: ridgeline, instance: a, culler: gpu}
            exp_annotations: {summary: "The gpu culler of a failed a spot check."}

  - interval: 1m
    input_series:
      - series: ridgeline_gpu_failures_total{job="ridgeline", instance="a"}
        values: 0 0 3x40
      - series: ridgeline_gpu_state{job="ridgeline", instance="a", state="failed"}
        values: 0 0 1x40
      - series: ridgeline_gpu_failures_total{job="ridgeline", instance="b"}
        values: 0 0 3x40
      - series: ridgeline_gpu_state{job="ridgeline", instance="b", state="failed"}
        values: 0 0 1 0x40
    alert_rule_test:
      - {alertname: RidgelineGpuFailing, eval_time: 1m}
      - alertname: RidgelineGpuFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a}
            exp_annotations: {summary: "The CPU is standing in for the GPU of a."}

  - interval: 1m
    input_series:
      - series: ridgeline_calls_total{job="ridgeline", instance="a"}
        values: 0+1000x20
      - series: ridgeline_calls_total{job="ridgeline", instance="b"}
        values: 0+1000x20
      - series: ridgeline_refusals_total{job="ridgeline", instance="a", reason="max_queue_wait_s"}
        values: 0+20x20
      - series: ridgeline_refusals_total{job="ridgeline", instance="b", reason="max_queue_wait_s"}
        values: 0+5x20
      - series: ridgeline_refusals_total{job="ridgeline", instance="b", reason="credentials"}
        values: 0+500x20
      - series: ridgeline_client_refusals_total{job="ridgeline", instance="a", client="flood"}
        values: 0+60x30
      - series: ridgeline_client_refusals_total{job="ridgeline", instance="a", client="tank"}
        values: 0+0x30
    alert_rule_test:
      - {alertname: RidgelineOverloaded, eval_time: 4m}
      - alertname: RidgelineOverloaded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a}
            exp_annotations: {summary: "a is refusing over 1% of calls.", most_refused_client: flood}

  - interval: 1m
    input_series:
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="a", method="CheckSight", le="1"}
        values: 0+0x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="a", method="CheckSight", le="2.5"}
        values: 0+60x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="a", method="CheckSight", le="+Inf"}
        values: 0+60x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="b", method="CheckSight", le="1"}
        values: 0+60x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="b", method="CheckSight", le="2.5"}
        values: 0+60x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="b", method="CheckSight", le="+Inf"}
        values: 0+60x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="a", method="PlanRoutes", le="1"}
        values: 0+0x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="a", method="PlanRoutes", le="2.5"}
        values: 0+60x30
      - series: ridgeline_call_duration_seconds_bucket{job="ridgeline", instance="a", method="PlanRoutes", le="+Inf"}
        values: 0+60x30
      - series: ridgeline_client_work_seconds_total{job="ridgeline", instance="a", client="planner"}
        values: 0+50x30
      - series: ridgeline_client_work_seconds_total{job="ridgeline", instance="a", client="tank"}
        values: 0+5x30
      - series: ridgeline_client_work_seconds_total{job="ridgeline", instance="b", client="elsewhere"}
        values: 0+90x30
    alert_rule_test:
      - {alertname: RidgelineSlowCalls, eval_time: 9m}
      - alertname: RidgelineSlowCalls
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a, method: CheckSight}
            exp_annotations: {summary: "The p99 of CheckSight on a is over a second.", busiest_client: planner}

  - interval: 1m
    input_series:
      - series: ridgeline_client_work_seconds_total{job="ridgeline", instance="a", client="planner"}
        values: 0+50x30
      - series: ridgeline_client_work_seconds_total{job="ridgeline", instance="a", client="tank"}
        values: 0+5x30
      - series: ridgeline_client_work_seconds_total{job="ridgeline", instance="b", client="elsewhere"}
        values: 0+90x30
      - series: ridgeline_client_calls_total{job="ridgeline", instance="a", client="tank"}
        values: 0+600x30
      - series: ridgeline_client_deadlines_exceeded_total{job="ridgeline", instance="a", client="tank"}
        values: 0+12x30
      - series: ridgeline_client_calls_total{job="ridgeline", instance="a", client="planner"}
        values: 0+600x30
      - series: ridgeline_client_deadlines_exceeded_total{job="ridgeline", instance="a", client="planner"}
        values: 0+3x30
    alert_rule_test:
      - {alertname: RidgelineDeadlinesPassing, eval_time: 9m}
      - alertname: RidgelineDeadlinesPassing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a, client: tank}
            exp_annotations: {summary: "Over 1% of the calls of tank to a time out.", busiest_client: planner}

  - interval: 1m
    input_series:
      - series: ridgeline_scene_ticks_total{job="ridgeline", instance="a", scene="north"}
        values: 0+900x30
      - series: ridgeline_scene_late_ticks_total{job="ridgeline", instance="a", scene="north"}
        values: 0+100x30
      - series: ridgeline_scene_ticks_total{job="ridgeline", instance="a", scene="south"}
        values: 0+900x30
      - series: ridgeline_scene_late_ticks_total{job="ridgeline", instance="a", scene="south"}
        values: 0+80x30
    alert_rule_test:
      - {alertname: RidgelineSlowTicks, eval_time: 9m}
      - alertname: RidgelineSlowTicks
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a, scene: north}
            exp_annotations: {summary: "The scene north on a cannot keep up with real time."}

  - interval: 1m
    input_series:
      - series: ridgeline_stalled_calls_total{job="ridgeline", instance="a"}
        values: 0 0 1
      - series: ridgeline_stalled_calls_total{job="ridgeline", instance="b"}
        values: 4 4 4
    alert_rule_test:
      - {alertname: RidgelineStalledClients, eval_time: 1m}
      - alertname: RidgelineStalledClients
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a}
            exp_annotations: {summary: "a has cancelled calls that were not being read."}

  - interval: 1m
    input_series:
      - series: ridgeline_refusals_total{job="ridgeline", instance="a", reason="credentials"}
        values: 0+60x20
      - series: ridgeline_refusals_total{job="ridgeline", instance="b", reason="credentials"}
        values: 0+1x20
    alert_rule_test:
      - {alertname: RidgelineBadCredentials, eval_time: 9m}
      - alertname: RidgelineBadCredentials
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a, reason: credentials}
            exp_annotations: {summary: "Calls to a keep coming without a good token."}

  - interval: 1m
    input_series:
      - series: ridgeline_last_reload_succeeded{job="ridgeline", instance="a"}
        values: 1 1 0 0
      - series: ridgeline_last_reload_succeeded{job="ridgeline", instance="b"}
        values: 1 1 0 1
    alert_rule_test:
      - {alertname: RidgelineReloadFailed, eval_time: 1m}
      - alertname: RidgelineReloadFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a}
            exp_annotations: {summary: "a kept its old terrain or credentials."}

  - interval: 1m
    input_series:
      - series: ridgeline_server_info{job="ridgeline", instance="a", terrain_hash="1"}
        values: 1x20
      - series: ridgeline_server_info{job="ridgeline", instance="b", terrain_hash="2"}
        values: 1x20
      - series: ridgeline_server_info{job="ridgeline-alps", instance="c", terrain_hash="3"}
        values: 1x20
      - series: ridgeline_server_info{job="ridgeline-alps", instance="d", terrain_hash="3"}
        values: 1x20
    alert_rule_test:
      - {alertname: RidgelineTerrainsDiffer, eval_time: 10m}
      - alertname: RidgelineTerrainsDiffer
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: ridgeline}
            exp_annotations: {summary: "The replicas of ridgeline hold different terrains."}

  - interval: 1m
    input_series:
      - series: ridgeline_certificate_expiry_timestamp_seconds{job="ridgeline", instance="a"}
        values: 1209900x10
      - series: ridgeline_certificate_expiry_timestamp_seconds{job="ridgeline", instance="b"}
        values: 9000000x10
    alert_rule_test:
      - {alertname: RidgelineCertificateExpiring, eval_time: 4m}
      - alertname: RidgelineCertificateExpiring
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: ridgeline, instance: a}
            exp_annotations: {summary: "The certificate of a has under 14 days left."}

  # On Kubernetes, a replica that has gone is no target at all.
  - interval: 1m
    alert_rule_test:
      - alertname: RidgelineDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Ridgeline cannot be scraped.}
