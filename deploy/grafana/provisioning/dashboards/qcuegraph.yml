apiVersion: 1
providers:
  - {name: qcuegraph, type: file, options: {path: $DASHBOARD_PATH}}
