# Workers that stream from Kafka. More replicas than the topic has partitions stay idle. First:
#   kubectl create configmap millrace-stream --from-file=examples/kafka-stream/job.conf
apiVersion: apps/v1
kind: Deployment
metadata: { name: millrace-stream }
spec:
  replicas: 3
  selector: { matchLabels: { app: millrace-stream } }
  template:
    metadata:
      labels: { app: millrace-stream }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      terminationGracePeriodSeconds: 60 # To deliver and commit what has been read.
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, fsGroup: 10001 }
      containers:
        - name: millrace
          image: millrace:0.1.0
          args: ["worker-indexer", "/config/job.conf", "--metrics-port", "9464", "--metrics-bind", "0.0.0.0"]
          env:
            - { name: KAFKA_SERVERS, value: "kafka:9092" }
            - { name: OPENSEARCH_URL, value: "http://opensearch:9200" }
          ports: [{ name: metrics, containerPort: 9464 }]
          livenessProbe: { httpGet: { path: /livez, port: metrics } }
          readinessProbe: { httpGet: { path: /readyz, port: metrics } }
          resources: { requests: { cpu: "1", memory: 256Mi } }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: config, mountPath: /config }]
      volumes: [{ name: config, configMap: { name: millrace-stream } }]
