{{- $monitoring := .Values.monitoring }}
{{- $labels := include "wayfield.labels" . | fromYaml }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "wayfield.name" . }}
  labels: {{- merge dict $labels $monitoring.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "wayfield.selector" . | nindent 6 }}
      app.kubernetes.io/component: workers
  endpoints:
    - port: http
      interval: {{ $monitoring.interval }}
      relabelings:
        # The rules and dashboards look for this job name.
        - {action: replace, targetLabel: job, replacement: wayfield}
        # A pod keeps its name across a restart, but not its address.
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
{{- end }}
{{- if $monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "wayfield.name" . }}
  labels: {{- merge dict $labels $monitoring.labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/rules.yml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "wayfield.name" . }}-dashboards
  labels: {{- merge dict $labels $monitoring.dashboardLabels | toYaml | nindent 4 }}
data:
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  {{- /* The sidecar keeps all dashboards in one folder, so their names must not clash with others'. */}}
  wayfield-{{ base $path }}: {{ $.Files.Get $path | replace "http://localhost:9464" (trimSuffix "/" $monitoring.pagesUrl) | toJson }}
  {{- end }}
{{- end }}
