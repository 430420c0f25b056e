tosca_definitions_version: tosca_simple_yaml_1_3
description: A web application with its settings, a password and an address.
imports:
  - tradewind:kubernetes

topology_template:
  inputs:
    cluster: {type: string}
    namespace: {type: string, default: shop}
    version: {type: version, default: 1.28}
    replicas: {type: integer, default: 2, constraints: [in_range: [0, 20]]}
    hostname: {type: string, default: shop.example.com}
    password:
      type: string
      constraints: [min_length: 12]
      metadata: {sensitive: true}

  node_templates:
    cluster:
      type: tradewind.kubernetes.Cluster
      properties: {name: {get_input: cluster}}

    space:
      type: tradewind.kubernetes.Namespace
      properties: {name: {get_input: namespace}}
      requirements: [host: cluster]

    settings:
      type: tradewind.kubernetes.Config
      properties:
        data: {SITE_URL: {concat: ["http://", get_property: [entrance, hostname]]}}
      requirements: [host: space]

    credentials:
      type: tradewind.kubernetes.Secret
      properties:
        data: {PASSWORD: {get_input: password}}
      requirements: [host: space]

    web:
      type: tradewind.kubernetes.Application
      properties:
        image: {concat: ["nginx:", get_input: version]}
        replicas: {get_input: replicas}
        ports: {http: 80}
        env: {WORKERS: 4}
        resources: {requests: {cpu: 100m, memory: 64Mi}}
      requirements:
        - host: space
        - environment: settings
        - environment: credentials

    front:
      type: tradewind.kubernetes.Service
      properties: {port: 8080}
      requirements: [host: space, application: web]

    entrance:
      type: tradewind.kubernetes.Ingress
      properties: {hostname: {get_input: hostname}}
      requirements: [host: space, service: front]

  outputs:
    address: {value: {get_attribute: [front, address]}}
    ip: {value: {get_attribute: [front, spec, clusterIP]}}
