{{/* Short enough for the longest suffix. */}}
{{- define "ridgeline.name" -}}
{{- (contains "ridgeline" .Release.Name | ternary .Release.Name (print .Release.Name "-ridgeline")) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{/* Takes a list of the root and the component. */}}
{{- define "ridgeline.selector" -}}
app.kubernetes.io/name: ridgeline
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "ridgeline.confinement" -}}
runAsNonRoot: true
runAsUser: 10001
runAsGroup: 10001
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{- define "ridgeline.settings" -}}
{{- $own := dict "listen" "0.0.0.0:50051" "health" "0.0.0.0:50052" "metrics" "0.0.0.0:9464" "allow-plaintext-monitoring" true "drain-delay" .Values.drainDelaySeconds "drain-time" .Values.drainSeconds -}}
{{- if .Values.world.existingClaim -}}
  {{- $_ := set $own "database" (print "/world/" .Values.world.database) -}}
{{- else if not (or .Values.settings.terrain .Values.settings.database) -}}
  {{- $_ := set $own "demo" true -}}
{{- end -}}
{{- $isTrial := and $own.demo (eq .Values.service.type "ClusterIP") (not .Values.tokensSecretName) -}}
{{- if .Values.tls.secretName -}}
  {{- $_ := merge $own (dict "tls-cert" "/tls/tls.crt" "tls-key" "/tls/tls.key") -}}
  {{- if .Values.tls.mutual }}{{ $_ := set $own "tls-client-ca" "/tls/ca.crt" }}{{ end -}}
{{- else if and (or .Values.allowPlaintext $isTrial) (not .Values.tls.mutual) -}}
  {{- $_ := set $own "allow-plaintext" true -}}
{{- else -}}
  {{- fail (.Values.tls.mutual | ternary "tls.mutual needs tls.secretName" "set tls.secretName, or allowPlaintext=true to do without TLS") -}}
{{- end -}}
{{- if .Values.tokensSecretName }}{{ $_ := set $own "token-file" "/tokens/tokens" }}{{ end -}}
{{- toToml (merge $own .Values.settings) -}}
{{- end -}}
