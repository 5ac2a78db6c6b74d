apiVersion: v1
kind: Service
metadata:
  name: {{ include "ridgeline.name" . }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "ridgeline.selector" (list . (.Values.balancer.enabled | ternary "balancer" "server")) | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.service.port }}, targetPort: grpc}
---
# The balancer finds the replicas by this name. It has them until they are gone, and checks their
# readiness itself, so that one that is draining keeps its calls.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "ridgeline.name" . }}-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "ridgeline.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: grpc, port: 50051}
    - {name: metrics, port: 9464}
