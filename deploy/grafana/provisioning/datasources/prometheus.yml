apiVersion: 1
datasources:
  - {name: Prometheus, type: prometheus, access: proxy, url: $PROMETHEUS_URL, isDefault: true, jsonData: {timeInterval: 5s}}
