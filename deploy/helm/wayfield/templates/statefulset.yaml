{{- $sasl := .Values.kafka.sasl }}
{{- $tls := .Values.kafka.tls }}
{{- if and (or $sasl.secret $tls.caSecret $tls.clientSecret) (not $tls.enabled) }}
{{- fail "A Secret is named under kafka, but the connection would not be encrypted. Set kafka.tls.enabled=true." }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "wayfield.name" . }}
  labels: {{- include "wayfield.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ include "wayfield.name" . }}-workers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "wayfield.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "wayfield.labels" . | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/settings" (include "wayfield.toml" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # Kubernetes would add WAYFIELD_* variables of its own for a Service of that name.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "wayfield.selector" . | nindent 14 }}
      containers:
        - name: worker
          image: "{{ required "Set image.repository to where you pushed the image." .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [worker]
          env:
            - {name: WAYFIELD_CONFIG, value: /etc/wayfield/settings/wayfield.toml}
            - {name: WAYFIELD_BROKER, value: {{ required "Set kafka.broker to HOST:PORT." .Values.kafka.broker | quote }}}
            {{- if $sasl.secret }}
            - {name: WAYFIELD_SECURITY_PROTOCOL, value: SASL_SSL}
            - {name: WAYFIELD_SASL_MECHANISM, value: {{ quote $sasl.mechanism }}}
            - name: WAYFIELD_SASL_USERNAME
              valueFrom:
                secretKeyRef: {name: {{ quote $sasl.secret }}, key: username}
            - name: WAYFIELD_SASL_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ quote $sasl.secret }}, key: password}
            {{- else if $tls.enabled }}
            - {name: WAYFIELD_SECURITY_PROTOCOL, value: SSL}
            {{- end }}
            {{- if $tls.caSecret }}
            - {name: WAYFIELD_TLS_CA_FILE, value: /etc/wayfield/ca/ca.crt}
            {{- end }}
            {{- if $tls.clientSecret }}
            - {name: WAYFIELD_TLS_CERT_FILE, value: /etc/wayfield/client/tls.crt}
            - {name: WAYFIELD_TLS_KEY_FILE, value: /etc/wayfield/client/tls.key}
            {{- end }}
            {{- if .Values.pictures }}
            - {name: WAYFIELD_PICTURES, value: /pictures}
            {{- end }}
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: settings, mountPath: /etc/wayfield/settings, readOnly: true}
            {{- if $tls.caSecret }}
            - {name: ca, mountPath: /etc/wayfield/ca, readOnly: true}
            {{- end }}
            {{- if $tls.clientSecret }}
            - {name: client, mountPath: /etc/wayfield/client, readOnly: true}
            {{- end }}
            {{- if .Values.pictures }}
            - {name: pictures, mountPath: /pictures, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: settings
          configMap: {name: {{ include "wayfield.name" . }}}
        {{- with $tls.caSecret }}
        - name: ca
          secret:
            secretName: {{ quote . }}
            items: [{key: ca.crt, path: ca.crt}]
        {{- end }}
        {{- with $tls.clientSecret }}
        - name: client
          secret: {secretName: {{ quote . }}, defaultMode: 0440}
        {{- end }}
        {{- with .Values.pictures }}
        - name: pictures
          {{- toYaml . | nindent 10 }}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.storage.size }}}
