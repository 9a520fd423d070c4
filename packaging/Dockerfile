# From the top of the source: docker build -f packaging/Dockerfile -t millrace:0.1.0 .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /source
COPY . .
RUN make deb

FROM debian:12-slim
# With the recommended packages: databases, Kafka, PDF and Python. curl is for health checks.
RUN --mount=from=build,source=/source/build,target=/build \
    apt-get update && apt-get install -y /build/millrace_*.deb && \
    apt-get install -y --no-install-recommends curl && \
    rm -rf /var/lib/apt/lists/* && \
    groupadd --gid 10001 millrace && \
    useradd --uid 10001 --gid 10001 --home-dir /work --create-home millrace
# Indexes, ledgers, dead letters and caches go here.
WORKDIR /work
USER 10001:10001
ENTRYPOINT ["millrace"]
CMD ["--help"]
