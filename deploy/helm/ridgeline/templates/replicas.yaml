{{- $selector := include "ridgeline.selector" (list . "server") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "ridgeline.name" . }}
  labels: {{- $selector | nindent 4 }}
  annotations: {{ toJson .Values.annotations }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations:
        checksum/settings: {{ include "ridgeline.settings" . | sha256sum }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ add .Values.drainDelaySeconds .Values.drainSeconds 5 }}
      {{- if and .Values.gpu.enabled .Values.gpu.runtimeClassName }}
      runtimeClassName: {{ .Values.gpu.runtimeClassName | quote }}
      {{- end }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      containers:
        - name: server
          {{- $tag := print .Chart.AppVersion (.Values.gpu.enabled | ternary "-nvidia" "") }}
          image: {{ print .Values.image.repository ":" (.Values.image.tag | default $tag) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [--config, /settings/server.toml]
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9464}
          # Probes have neither TLS nor a token, so they have a port of their own.
          startupProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            timeoutSeconds: 5
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 2
            timeoutSeconds: 2
          {{- $resources := deepCopy .Values.resources }}
          {{- if .Values.gpu.enabled }}
          {{- $resources = merge $resources (dict "limits" (dict .Values.gpu.resource 1)) }}
          {{- end }}
          resources: {{- toYaml $resources | nindent 12 }}
          securityContext: {{- include "ridgeline.confinement" . | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /settings}
            - {name: cache, mountPath: /tmp}
            {{- if .Values.world.existingClaim }}
            - {name: world, mountPath: /world, readOnly: true}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /tls}
            {{- end }}
            {{- if .Values.tokensSecretName }}
            - {name: tokens, mountPath: /tokens}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: {{ include "ridgeline.name" . }}}}
        - {name: cache, emptyDir: {}}
        {{- with .Values.world.existingClaim }}
        - {name: world, persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}}
        {{- end }}
        {{- with .Values.tls.secretName }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with .Values.tokensSecretName }}
        - {name: tokens, secret: {secretName: {{ quote . }}}}
        {{- end }}
