apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ridgeline.name" . }}
data:
  server.toml: |
    {{- include "ridgeline.settings" . | trim | nindent 4 }}
