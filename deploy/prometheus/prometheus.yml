global:
  scrape_interval: 5s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: qcuegraph
    static_configs:
      - targets: ["qcuegraph:8000"]
