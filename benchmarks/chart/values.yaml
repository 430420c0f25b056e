tag: "1"
replicas: 2
settings: {logLevel: info, workers: "4"}
resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 128Mi}
