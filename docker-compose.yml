# docker compose up                        the service and Redis
# docker compose --profile monitoring up   also Prometheus, and Grafana at http://127.0.0.1:3000
# docker compose --profile reader up       also Qwen2.5-VL on vLLM; it needs an NVIDIA GPU
name: qcuegraph

services:
  qcuegraph:
    build: .
    read_only: true
    cap_drop: [ALL]
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 210s # the service allows 100 s for requests in flight, and 100 s for accepted files
    restart: unless-stopped
    depends_on:
      redis: {condition: service_healthy}
    environment:
      QCUEGRAPH_REDIS_URL: redis://redis:6379
      QCUEGRAPH_ALLOW_ANONYMOUS: "true" # the port is published on loopback alone
      QCUEGRAPH_ALLOWED_HOSTS: ${QCUEGRAPH_ALLOWED_HOSTS:-qcuegraph} # Prometheus scrapes it by this name
      QCUEGRAPH_API_KEYS: ${QCUEGRAPH_API_KEYS:-}
      QCUEGRAPH_READER_URL: ${QCUEGRAPH_READER_URL:-http://reader:8000/v1}
      QCUEGRAPH_READER_MODEL: ${QCUEGRAPH_READER_MODEL:-}
      QCUEGRAPH_READER_API_KEY: ${QCUEGRAPH_READER_API_KEY:-}
      QCUEGRAPH_READER_PROFILE: ${QCUEGRAPH_READER_PROFILE:-}
      QCUEGRAPH_SIDECAR_MODE: ${QCUEGRAPH_SIDECAR_MODE:-}
      QCUEGRAPH_SIDECAR_TRIAL_SHARE: ${QCUEGRAPH_SIDECAR_TRIAL_SHARE:-}
      HTTPS_PROXY: ${HTTPS_PROXY:-}
      HTTP_PROXY: ${HTTP_PROXY:-}
      # No proxy can reach `reader`. In both spellings, as Docker's own proxy settings add the lower-case one, which wins.
      NO_PROXY: &direct reader,${NO_PROXY:-${no_proxy:-}}
      no_proxy: *direct

  redis:
    image: redis:7
    command: [redis-server, --maxmemory, 2gb, --maxmemory-policy, volatile-lru, --maxmemory-samples, "10", --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true" # as a viewer
      # By default, each of these has Grafana or the browser call an outside service.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/qcuegraph/dashboard.json
      PROMETHEUS_URL: http://prometheus:9090
      DASHBOARD_PATH: /etc/qcuegraph
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboard.json:/etc/qcuegraph/dashboard.json:ro

  reader:
    profiles: [reader]
    image: vllm/vllm-openai:v0.36.0
    command: [Qwen/Qwen2.5-VL-7B-Instruct, --max-model-len, "32768"]
    environment:
      VLLM_NO_USAGE_STATS: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
    ipc: host
    volumes: ["models:/root/.cache/huggingface"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  models:
