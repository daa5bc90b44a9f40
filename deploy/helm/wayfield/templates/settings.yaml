apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "wayfield.name" . }}
  labels: {{- include "wayfield.labels" . | nindent 4 }}
data:
  wayfield.toml: {{ include "wayfield.toml" . | trim | toJson }}
