image:
  repository: qcuegraph # built from the Dockerfile, and pushed to a registry of yours
  tag: "" # by default, the chart's appVersion

# A Secret of yours. It holds QCUEGRAPH_REDIS_URL, QCUEGRAPH_QUEUE_URL and QCUEGRAPH_API_KEYS,
# and QCUEGRAPH_READER_API_KEY if the reader has one.
secretName: qcuegraph

# Other settings, without their prefix, such as READER_URL: http://reader:8000/v1
settings: {}

api:
  replicas: 2 # with autoscaling, the least
  maxReplicas: 10 # no more than `replicas` turns autoscaling off
  targetCpuPercent: 70
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {cpu: "2", memory: 2Gi}

worker:
  replicas: 1
  maxReplicas: 20
  targetCpuPercent: 70
  resources: # the CPU limit sets the number of OCR processes
    requests: {cpu: "2", memory: 2Gi}
    limits: {cpu: "2", memory: 3Gi}

serviceMonitor:
  enabled: false
  labels: {}
