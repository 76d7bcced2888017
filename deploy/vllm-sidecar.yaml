# Q-CueGraph in a vLLM pod. The Service points at the sidecar, so callers change nothing.
apiVersion: apps/v1
kind: Deployment
metadata: {name: vlm}
spec:
  selector: {matchLabels: {app: vlm}}
  template:
    metadata: {labels: {app: vlm}}
    spec:
      terminationGracePeriodSeconds: 210 # the sidecar allows 100 for requests in flight, and 100 for accepted files
      enableServiceLinks: false # a Service named vllm or qcuegraph would set VLLM_* or QCUEGRAPH_* variables
      volumes:
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}} # vLLM needs more than the default 64 MB
      containers:
        - name: vllm
          image: vllm/vllm-openai:v0.36.0
          args: [Qwen/Qwen2.5-VL-7B-Instruct, --host, 127.0.0.1, --port, "8001"] # only the sidecar can reach it
          env:
            - {name: VLLM_NO_USAGE_STATS, value: "1"}
            - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
          readinessProbe: # an httpGet comes from outside the pod, and cannot reach loopback
            exec: {command: [curl, --fail, --silent, --noproxy, "*", --max-time, "4", "http://127.0.0.1:8001/health"]}
            timeoutSeconds: 5
          volumeMounts: [{name: shm, mountPath: /dev/shm}]
          resources: {limits: {nvidia.com/gpu: 1}}
        - name: qcuegraph
          image: qcuegraph:0.1.0 # built from the Dockerfile
          env:
            - {name: QCUEGRAPH_READER_URL, value: "http://127.0.0.1:8001/v1"}
            # Open to the cluster, as vLLM alone would be. To close it, set QCUEGRAPH_API_KEYS in its place.
            - {name: QCUEGRAPH_ALLOW_ANONYMOUS, value: "true"}
          ports: [{name: http, containerPort: 8000}]
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          livenessProbe: {httpGet: {path: /healthz, port: http}, initialDelaySeconds: 10}
          resources:
            requests: {cpu: "4", memory: 3Gi}
            limits: {cpu: "4", memory: 3Gi}
          securityContext: {readOnlyRootFilesystem: true, runAsNonRoot: true, allowPrivilegeEscalation: false}
---
apiVersion: v1
kind: Service
metadata: {name: vlm}
spec:
  selector: {app: vlm}
  ports: [{port: 8000, targetPort: http}]
