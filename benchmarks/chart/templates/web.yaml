apiVersion: v1
kind: ServiceAccount
{{ include "web.metadata" . }}
---
apiVersion: v1
kind: ConfigMap
{{ include "web.metadata" . }}
data: {{- toYaml .Values.settings | nindent 2 }}
---
apiVersion: v1
kind: Service
{{ include "web.metadata" . }}
spec:
  selector: {app.kubernetes.io/name: {{ .Release.Name }}}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
{{ include "web.metadata" . }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .Release.Name }}}
  template:
    metadata:
      labels: {{- include "web.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: web
          image: "web:{{ .Values.tag }}"
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: {{ .Release.Name }}}}]
          readinessProbe:
            httpGet: {path: /ready, port: http}
          resources: {{- toYaml .Values.resources | nindent 12 }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "web.metadata" . }}
spec:
  rules:
    - host: {{ .Release.Name }}.example.test
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ .Release.Name }}, port: {name: http}}
