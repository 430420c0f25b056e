kind: Service
name: hello
namespace: tradewind-demo
source:
  helm: ./chart
values:
  greeting: "Hello from ${{ cluster.name }} in ${{ cluster.labels.region }}, version ${{ version.name }}"
groups:
  dev:
    clusters: env=dev
  prod:
    clusters: env=prod
    values: {replicas: 2}
