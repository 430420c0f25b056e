tosca_definitions_version: tosca_simple_yaml_1_3
imports: ["tradewind:resources"]

dsl_definitions:
  texts: &texts {type: map, entry_schema: string, required: false}
  optional_text: &optional_text {type: string, required: false}
  name: &name {get_property: [SELF, name]}
  target: &target {get_property: [TARGET, name]}
  selector: &selector {app.kubernetes.io/name: *name}

data_types:
  tradewind.kubernetes.Resources:
    properties: {requests: *texts, limits: *texts}

capability_types:
  tradewind.kubernetes.Host: {derived_from: tosca.capabilities.Container}
  tradewind.kubernetes.Environment: {derived_from: tosca.capabilities.Root}

node_types:
  tradewind.kubernetes.Cluster:
    description: A cluster of the fleet, and perhaps a namespace that it has already.
    derived_from: tradewind.nodes.Existing
    properties:
      name: {type: string, default: {get_attribute: [SELF, tosca_name]}}
      namespace: *optional_text
    attributes:
      cluster: {type: string, default: *name}
    capabilities: {host: tradewind.kubernetes.Host}

  tradewind.kubernetes.Object:
    description: Any object. It is in its host's namespace, unless it names another.
    derived_from: tradewind.nodes.Resource
    properties:
      manifest: {type: map}
      resource_type: {value: "Kubernetes::Object"}
      resource_properties:
        value:
          Cluster: {get_attribute: [HOST, cluster]}
          Manifest:
            tradewind.merge:
              - get_attribute: [SELF, placement]
              - get_attribute: [SELF, content]
              - get_property: [SELF, manifest]
    attributes:
      placement: {type: map, default: {metadata: {namespace: {get_attribute: [HOST, namespace]}}}}
      content: {type: map, default: {}}
    requirements:
      - host: {capability: tradewind.kubernetes.Host, relationship: HostedOn}

  tradewind.kubernetes.Named:
    description: An object made from its type's `content`, over which `manifest` is laid.
    derived_from: tradewind.kubernetes.Object
    properties:
      name:
        type: string
        default: {get_attribute: [SELF, tosca_name]}
        constraints: [pattern: "[a-z0-9]([-.a-z0-9]*[a-z0-9])?", max_length: 253]
      labels: *texts
      annotations: *texts
      manifest: {required: false}
    attributes:
      placement:
        default:
          metadata:
            <<: &metadata
              name: *name
              labels: {get_property: [SELF, labels]}
              annotations: {get_property: [SELF, annotations]}
            namespace: {get_attribute: [HOST, namespace]}

  tradewind.kubernetes.Namespace:
    derived_from: tradewind.kubernetes.Named
    attributes:
      namespace: {type: string, default: *name}
      placement: {default: {metadata: *metadata}}
      content: {default: {apiVersion: v1, kind: Namespace}}
    capabilities: {host: tradewind.kubernetes.Host}
    requirements:
      - host: {node: tradewind.kubernetes.Cluster}

  tradewind.kubernetes.Config:
    derived_from: tradewind.kubernetes.Named
    properties: {data: *texts}
    attributes:
      content: {default: {apiVersion: v1, kind: ConfigMap, data: {get_property: [SELF, data]}}}
      env_source: {type: map, default: {configMapRef: {name: *name}}}
    capabilities: {environment: tradewind.kubernetes.Environment}

  tradewind.kubernetes.Secret:
    derived_from: tradewind.kubernetes.Named
    properties: {data: *texts, type: *optional_text}
    attributes:
      content:
        default:
          apiVersion: v1
          kind: Secret
          type: {get_property: [SELF, type]}
          stringData: {get_property: [SELF, data]}
      env_source: {type: map, default: {secretRef: {name: *name}}}
    capabilities: {environment: tradewind.kubernetes.Environment}

  tradewind.kubernetes.Volume:
    derived_from: tradewind.kubernetes.Named
    properties:
      size: {type: scalar-unit.size, constraints: [greater_than: 0 B]}
      storage_class: *optional_text
      access_mode:
        type: string
        default: ReadWriteOnce
        constraints: [valid_values: [ReadWriteOnce, ReadWriteOncePod, ReadWriteMany, ReadOnlyMany]]
    attributes:
      content:
        default:
          apiVersion: v1
          kind: PersistentVolumeClaim
          spec:
            accessModes: [get_property: [SELF, access_mode]]
            storageClassName: {get_property: [SELF, storage_class]}
            resources: {requests: {storage: {tradewind.bytes: {get_property: [SELF, size]}}}}
    capabilities: {attachment: Attachment}

  tradewind.kubernetes.Application:
    description: A Deployment with one container.
    derived_from: tradewind.kubernetes.Named
    properties:
      image: {type: string, constraints: [min_length: 1]}
      replicas: {type: integer, required: false, constraints: [greater_or_equal: 0]}
      command: &words {type: list, entry_schema: string, required: false}
      args: *words
      env: *texts
      ports: {type: map, entry_schema: PortDef, required: false}
      resources: {type: tradewind.kubernetes.Resources, required: false}
      service_account: *optional_text
      container: {type: map, required: false, description: It is laid over the container.}
    attributes:
      content:
        default:
          apiVersion: apps/v1
          kind: Deployment
          spec:
            replicas: {get_property: [SELF, replicas]}
            selector: {matchLabels: *selector}
            template:
              metadata:
                labels: {tradewind.merge: [get_property: [SELF, labels], *selector]}
              spec:
                serviceAccountName: {get_property: [SELF, service_account]}
                volumes:
                  tradewind.each:
                    [volume, {name: *target, persistentVolumeClaim: {claimName: *target}}]
                containers:
                  - tradewind.merge:
                      - name: main
                        image: {get_property: [SELF, image]}
                        command: {get_property: [SELF, command]}
                        args: {get_property: [SELF, args]}
                        resources: {get_property: [SELF, resources]}
                        env: {tradewind.pairs: [get_property: [SELF, env], name, value]}
                        ports: {tradewind.pairs: [get_property: [SELF, ports], name, containerPort]}
                        envFrom: {tradewind.each: [environment, get_attribute: [TARGET, env_source]]}
                        volumeMounts:
                          tradewind.each:
                            [volume, {name: *target, mountPath: {get_property: [SELF, location]}}]
                      - get_property: [SELF, container]
    requirements:
      - environment: {capability: tradewind.kubernetes.Environment, occurrences: [0, UNBOUNDED]}
      - volume:
          capability: Attachment
          node: tradewind.kubernetes.Volume
          relationship: AttachesTo
          occurrences: [0, UNBOUNDED]

  tradewind.kubernetes.Service:
    derived_from: tradewind.kubernetes.Named
    properties:
      port: {type: PortDef, default: 80}
      target_port:
        type: PortDef
        default: {get_property: [SELF, application, ports, http]}
      type:
        type: string
        default: ClusterIP
        constraints: [valid_values: [ClusterIP, NodePort, LoadBalancer]]
    attributes:
      address:
        type: string
        default:
          concat: [*name, ., tradewind.merge: [default, get_attribute: [HOST, namespace]], .svc]
      content:
        default:
          apiVersion: v1
          kind: Service
          spec:
            type: {get_property: [SELF, type]}
            selector: {app.kubernetes.io/name: {get_property: [SELF, application, name]}}
            ports:
              - port: {get_property: [SELF, port]}
                targetPort: {get_property: [SELF, target_port]}
    requirements:
      - application: {capability: Node, node: tradewind.kubernetes.Application}

  tradewind.kubernetes.Ingress:
    derived_from: tradewind.kubernetes.Named
    properties:
      hostname: *optional_text
      path: {type: string, default: /}
      class: *optional_text
    attributes:
      content:
        default:
          apiVersion: networking.k8s.io/v1
          kind: Ingress
          spec:
            ingressClassName: {get_property: [SELF, class]}
            tls:
              tradewind.each:
                [certificate, {secretName: *target, hosts: [get_property: [SOURCE, hostname]]}]
            rules:
              - host: {get_property: [SELF, hostname]}
                http:
                  paths:
                    - path: {get_property: [SELF, path]}
                      pathType: Prefix
                      backend:
                        service:
                          name: {get_property: [SELF, service, name]}
                          port: {number: {get_property: [SELF, service, port]}}
    requirements:
      - service: {capability: Node, node: tradewind.kubernetes.Service}
      - certificate: {capability: Node, node: tradewind.kubernetes.Secret, occurrences: [0, 1]}
