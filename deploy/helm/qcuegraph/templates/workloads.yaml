{{- range $role, $command := dict "api" "serve" "worker" "worker" }}
{{- $own := get $.Values $role }}
{{- $name := printf "%s-%s" $.Release.Name $role }}
{{- $labels := dict "app.kubernetes.io/name" "qcuegraph" "app.kubernetes.io/instance" $.Release.Name "app.kubernetes.io/component" $role | toJson }}
{{- $scales := gt (int $own.maxReplicas) (int $own.replicas) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{ $labels }}
spec:
  {{- if not $scales }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set QCUEGRAPH_* variables
      terminationGracePeriodSeconds: 210 # the service allows 100 for requests in flight, and 100 for accepted files
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ $role }}
          image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          args: [{{ $command }}, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - secretRef: {name: {{ $.Values.secretName | quote }}}
          {{- with $.Values.settings }}
          env:
            {{- range $setting, $value := . }}
            - name: QCUEGRAPH_{{ upper $setting }}
              value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
            {{- end }}
          {{- end }}
          ports: [{name: http, containerPort: 8000}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 1, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 3}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2, timeoutSeconds: 3}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}} # until the Service has stopped sending requests
          resources: {{ toJson $own.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{ $labels }}
spec:
  selector: {{ $labels }}
  ports: [{name: http, port: 8000, targetPort: http}]
{{- if $scales }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{ $labels }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ $own.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $own.targetCpuPercent }}}
{{- end }}
{{- end }}
