# MILLRACE_API_PASSWORD=... docker compose -f packaging/compose.yaml up
# With KAFKA_SERVERS and OPENSEARCH_URL set, --profile kafka adds a streaming worker.
name: millrace

x-millrace: &millrace
  image: millrace:0.1.0
  build: { context: .., dockerfile: packaging/Dockerfile }
  init: true
  restart: unless-stopped
  stop_grace_period: 60s # To deliver what has been read.
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

services:
  server:
    <<: *millrace
    command: ["serve", "--port", "8080", "--bind", "0.0.0.0"]
    environment:
      MILLRACE_API_PASSWORD: ${MILLRACE_API_PASSWORD:?choose a password for the API}
    ports: ["127.0.0.1:8080:8080"] # Plain HTTP, so this machine only.
    volumes: ["server:/work"]
    healthcheck:
      test: ["CMD", "curl", "-fsS", "http://127.0.0.1:8080/v1/readyz"]
      interval: 10s

  stream:
    <<: *millrace
    profiles: [kafka]
    command: ["worker-indexer", "/config/job.conf", "--metrics-port", "9464", "--metrics-bind", "0.0.0.0"]
    environment: [KAFKA_SERVERS, OPENSEARCH_URL]
    volumes: ["../examples/kafka-stream:/config:ro", "stream:/work"]
    healthcheck:
      test: ["CMD", "curl", "-fsS", "http://127.0.0.1:9464/readyz"]
      interval: 10s

volumes:
  server:
  stream:
