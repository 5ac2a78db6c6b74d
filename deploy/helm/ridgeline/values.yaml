image:
  # Build deploy/Dockerfile and push it to a registry of your own.
  repository: ridgeline
  tag: ""  # by default the chart's appVersion, with -nvidia after it if gpu.enabled
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2  # without autoscaling

# A database from ridgeline-import, on a claim that every replica can read. With none, the demo.
world:
  existingClaim: ""
  database: world.rdb

# Any of the server's other flags, without their dashes.
settings:
  log-format: json
  max-queued-bytes: 512MiB
  max-held-bytes: 512MiB
  max-search-bytes: 256MiB

tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager makes. The balancer uses it too.
  secretName: ""
  # Clients must have a certificate from ca.crt. So must the balancer, which shows tls.crt.
  mutual: false
# Without TLS the chart needs this, unless it is only the demo, inside the cluster.
allowPlaintext: false
# A Secret whose key `tokens` holds the bearer tokens, one a line.
tokensSecretName: ""

gpu:
  enabled: false
  resource: nvidia.com/gpu
  runtimeClassName: ""

# The server's threads follow the CPU limit. docs/limits.md says how much memory to allow.
resources:
  requests: {cpu: "2", memory: 2Gi}
  limits: {cpu: "2", memory: 4Gi}

# How long a replica that is stopping stays up for the balancer to notice, and then for its calls.
drainDelaySeconds: 5
drainSeconds: 20

disruptionBudget:
  enabled: true
  maxUnavailable: 1

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  targetCpuPercent: 60

# Without it the Service balances connections and not calls, and scenes need a single replica.
balancer:
  enabled: true
  image: haproxy:2.6-alpine
  resources:
    requests: {cpu: 500m, memory: 256Mi}

service:
  type: ClusterIP
  port: 50051

# For both Deployments. Neither notices that a Secret has changed, unless a reloader restarts it.
annotations: {}
clusterDomain: cluster.local
nodeSelector: {}
tolerations: []
