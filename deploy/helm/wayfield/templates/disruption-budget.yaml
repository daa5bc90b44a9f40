apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "wayfield.name" . }}
  labels: {{- include "wayfield.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # No worker is ready while Kafka is away, and that must not stop a node from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "wayfield.selector" . | nindent 6 }}
