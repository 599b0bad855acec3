# Plain manifests. Slipway fills in their namespace, and points the image at the registry.
apiVersion: apps/v1
kind: Deployment
metadata: { name: greetings }
spec:
  selector: { matchLabels: { app: greetings } }
  template:
    metadata: { labels: { app: greetings } }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: registry.k8s.io/e2e-test-images/busybox:1.36.1-1
          command: [httpd, -f, -p, "8080", -h, /page]
          volumeMounts: [{ name: page, mountPath: /page }]
      volumes: [{ name: page, configMap: { name: greetings } }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: greetings }
data:
  index.html: Greetings from ${SLIPWAY_NAMESPACE}
---
apiVersion: v1
kind: Service
metadata: { name: greetings }
spec: { selector: { app: greetings }, ports: [{ port: 80, targetPort: 8080 }] }
