# A page on a volume, served through the ingress. It needs the add-ons storage and ingress.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: page }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 10Mi } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: page }
spec:
  selector: { matchLabels: { app: page } }
  template:
    metadata: { labels: { app: page } }
    spec:
      terminationGracePeriodSeconds: 1
      securityContext: { runAsNonRoot: true, runAsUser: 65534 }
      volumes: [{ name: page, persistentVolumeClaim: { claimName: page } }]
      containers:
        - name: web
          image: registry.k8s.io/e2e-test-images/busybox:1.36.1-1
          # Only the first pod writes the page, so a later one shows that the volume has kept it.
          command:
            - sh
            - -c
            - |
              [ -e /www/index.html ] || echo "This page was written by $HOSTNAME." >/www/index.html
              exec httpd -f -p 8080 -h /www
          volumeMounts: [{ name: page, mountPath: /www }]
---
apiVersion: v1
kind: Service
metadata: { name: page }
spec:
  selector: { app: page }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: page }
spec:
  rules:
    - host: page.example.com
      http:
        paths: [{ path: /, pathType: Prefix, backend: { service: { name: page, port: { number: 80 } } } }]
