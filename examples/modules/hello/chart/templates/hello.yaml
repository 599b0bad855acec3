apiVersion: example.com/v1
kind: Greeting
metadata: { name: hello }
spec:
  text: {{ .Values.text | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: hello }
data:
  index.html: {{ printf "%s from %s" .Values.text (.Values.global.slipway.registry | default "no registry") | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: hello }
spec:
  selector: { matchLabels: { app: hello } }
  template:
    metadata: { labels: { app: hello } }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: {{ .Values.image | quote }}
          command: [httpd, -f, -p, "8080", -h, /page]
          volumeMounts: [{ name: page, mountPath: /page }]
      volumes: [{ name: page, configMap: { name: hello } }]
---
apiVersion: v1
kind: Service
metadata: { name: hello }
spec: { selector: { app: hello }, ports: [{ port: 80, targetPort: 8080 }] }
{{- with .Values.global.slipway.ingressDomainSuffix }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: hello }
spec:
  rules:
    - host: hello.{{ . }}
      http:
        paths: [{ path: /, pathType: Prefix, backend: { service: { name: hello, port: { number: 80 } } } }]
{{- end }}
