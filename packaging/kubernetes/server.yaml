# The API and the dashboard. First:
#   kubectl create secret generic millrace --from-literal=api-password=...
apiVersion: v1
kind: Service
metadata: { name: millrace }
spec:
  selector: { app: millrace }
  ports: [{ name: http, port: 8080, targetPort: http }] # Plain HTTP: end TLS at an ingress.
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: millrace }
spec:
  serviceName: millrace
  replicas: 1 # A server knows only its own runs.
  selector: { matchLabels: { app: millrace } }
  template:
    metadata: { labels: { app: millrace } }
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, fsGroup: 10001 }
      containers:
        - name: millrace
          image: millrace:0.1.0
          args: ["serve", "--port", "8080", "--bind", "0.0.0.0"]
          env:
            - name: MILLRACE_API_PASSWORD
              valueFrom: { secretKeyRef: { name: millrace, key: api-password } }
          ports: [{ name: http, containerPort: 8080 }]
          livenessProbe: { httpGet: { path: /v1/livez, port: http } }
          readinessProbe: { httpGet: { path: /v1/readyz, port: http } }
          resources: { requests: { cpu: "1", memory: 256Mi } }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: work, mountPath: /work }]
  volumeClaimTemplates:
    - metadata: { name: work }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 10Gi } } }
