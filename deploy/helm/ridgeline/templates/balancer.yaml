{{- if .Values.balancer.enabled }}
{{- $name := include "ridgeline.name" . }}
{{- $selector := include "ridgeline.selector" (list . "balancer") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-balancer
data:
  haproxy.cfg: |
    {{- .Files.Get "files/haproxy.cfg" | trim | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-balancer
  labels: {{- $selector | nindent 4 }}
  annotations: {{ toJson .Values.annotations }}
spec:
  # Two would each have their own idea of where a scene is.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations:
        checksum/settings: {{ .Files.Get "files/haproxy.cfg" | sha256sum }}
    spec:
      automountServiceAccountToken: false
      # It would wait for streams that never end. They resume through its successor.
      terminationGracePeriodSeconds: 2
      containers:
        - name: haproxy
          image: {{ .Values.balancer.image | quote }}
          args: [-f, /settings/haproxy.cfg]
          env:
            - {name: RIDGELINE_BIND, value: "0.0.0.0:50051"}
            - name: RIDGELINE_REPLICAS_NAME
              value: {{ $name }}-replicas.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}:50051
            - {name: RIDGELINE_METRICS_PORT_1, value: "9464"}
            {{- if .Values.tls.secretName }}
            - name: RIDGELINE_BIND_OPTIONS
              value: ssl crt /tls/tls.crt alpn h2{{ if .Values.tls.mutual }} ca-file /tls/ca.crt verify required{{ end }}
            - name: RIDGELINE_REPLICA_OPTIONS
              value: ssl ca-file /tls/ca.crt alpn h2{{ if .Values.tls.mutual }} crt /tls/tls.crt{{ end }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 50051}
          readinessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
          resources: {{- toYaml .Values.balancer.resources | nindent 12 }}
          securityContext: {{- include "ridgeline.confinement" . | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /settings}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /tls}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: {{ $name }}-balancer}}
        {{- with .Values.tls.secretName }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
{{- end }}
