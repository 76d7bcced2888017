groups:
  - name: qcuegraph
    rules:
      - alert: QCueGraphDown
        expr: up{job=~".*qcuegraph.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: QCueGraphFailing
        expr: sum(rate(qcuegraph_request_seconds_count{status=~"500|503", route!~"/readyz|/v1/.*|/openai/.*"}[5m])) / sum(rate(qcuegraph_request_seconds_count[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over 2% of requests fail. Look at Redis first.}
      - alert: QCueGraphRefusing
        expr: sum(rate(qcuegraph_request_seconds_count{status="429", route="/documents"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The backlog is full and uploads are being refused. Add workers.}
      - alert: QCueGraphObserveSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(qcuegraph_request_seconds_bucket{route="/observe"}[5m]))) > 0.025
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The p99 of /observe is over 25 ms. Add replicas or graph cache.}
      - alert: QCueGraphReaderErrors
        expr: sum(rate(qcuegraph_reader_errors_total[5m])) / sum(rate(qcuegraph_reader_calls_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over 5% of calls to the reader fail, for /answer or behind the sidecar."}
      - alert: QCueGraphSidecarNotSaving
        expr: sum(rate(qcuegraph_sidecar_files_total{reason=~"unknown_model|unknown_shape|extraction_failed|too_large|busy|internal_error"}[15m])) / sum(rate(qcuegraph_sidecar_files_total[15m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The sidecar forwards over a fifth of files for reasons that an operator can mend.}
      - alert: QCueGraphSidecarRefusing
        expr: sum(rate(qcuegraph_sidecar_requests_total{action="refused"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The sidecar answers 429 because its workers are full or failing. Add replicas or memory.}
