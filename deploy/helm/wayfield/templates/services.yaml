# The pages and maps, from any worker that is ready.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "wayfield.name" . }}
  labels: {{- include "wayfield.labels" . | nindent 4 }}
spec:
  selector: {{- include "wayfield.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9464, targetPort: http}
---
# Each worker by name, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "wayfield.name" . }}-workers
  labels: {{- include "wayfield.labels" . | nindent 4 }}
    app.kubernetes.io/component: workers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "wayfield.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9464, targetPort: http}
