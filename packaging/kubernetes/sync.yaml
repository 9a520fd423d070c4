# A sync every hour. The volume keeps its ledger and dead letters between runs. First:
#   kubectl create configmap millrace-sync --from-file=job.conf
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: millrace-sync }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 10Gi } } }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: millrace-sync }
spec:
  schedule: "0 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0 # The next run takes up whatever this one left.
      template:
        metadata:
          annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: { runAsNonRoot: true, fsGroup: 10001 }
          containers:
            - name: millrace
              image: millrace:0.1.0
              args: ["run", "/config/job.conf", "--metrics-port", "9464", "--metrics-bind", "0.0.0.0"]
              ports: [{ name: metrics, containerPort: 9464 }]
              livenessProbe: { httpGet: { path: /livez, port: metrics } }
              resources: { requests: { cpu: "1", memory: 256Mi } }
              securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
              volumeMounts: [{ name: config, mountPath: /config }, { name: work, mountPath: /work }]
          volumes:
            - { name: config, configMap: { name: millrace-sync } }
            - { name: work, persistentVolumeClaim: { claimName: millrace-sync } }
