# The types that every template knows, as TOSCA Simple Profile in YAML 1.3 defines them.
tosca_definitions_version: tosca_simple_yaml_1_3

dsl_definitions:
  text: &text {type: string}
  optional_text: &optional_text {type: string, required: false}
  optional_integer: &optional_integer {type: integer, required: false}
  optional_size: &optional_size
    {type: scalar-unit.size, required: false, constraints: [greater_or_equal: 0 MB]}
  optional_port: &optional_port {type: PortDef, required: false}
  port_range: &port_range {type: range, required: false, constraints: [in_range: [1, 65535]]}
  credential: &credential {type: Credential, required: false}
  addresses: &addresses {type: list, entry_schema: string, required: false}
  identity: &identity {tosca_id: *text, tosca_name: *text, state: *text}
  any_number: &any_number [0, UNBOUNDED]

data_types:
  tosca.datatypes.Root: {}
  tosca.datatypes.json: {derived_from: string}
  tosca.datatypes.xml: {derived_from: string}
  tosca.datatypes.Credential:
    derived_from: Root
    properties:
      user: *optional_text
      token: *text
      token_type: {type: string, default: password}
      protocol: *optional_text
      keys: {type: map, entry_schema: string, required: false}
  tosca.datatypes.TimeInterval:
    derived_from: Root
    properties: {start_time: {type: timestamp}, end_time: {type: timestamp}}
  tosca.datatypes.network.NetworkInfo:
    derived_from: Root
    properties: {network_name: *optional_text, network_id: *optional_text, addresses: *addresses}
  tosca.datatypes.network.PortInfo:
    derived_from: Root
    properties:
      port_name: *optional_text
      port_id: *optional_text
      network_id: *optional_text
      mac_address: *optional_text
      addresses: *addresses
  tosca.datatypes.network.PortDef: {derived_from: integer, constraints: [in_range: [1, 65535]]}
  tosca.datatypes.network.PortSpec:
    derived_from: Root
    properties:
      protocol: {type: string, default: tcp, constraints: [valid_values: [tcp, udp, igmp]]}
      source: *optional_port
      target: *optional_port
      source_range: *port_range
      target_range: *port_range

artifact_types:
  tosca.artifacts.Root: {}
  tosca.artifacts.File: {derived_from: Root}
  tosca.artifacts.template: {derived_from: Root}
  tosca.artifacts.Deployment: {derived_from: Root}
  tosca.artifacts.Deployment.Image: {derived_from: Deployment}
  tosca.artifacts.Deployment.Image.VM: {derived_from: Deployment.Image}
  tosca.artifacts.Implementation: {derived_from: Root}
  tosca.artifacts.Implementation.Bash: {derived_from: Implementation}
  tosca.artifacts.Implementation.Python: {derived_from: Implementation}

interface_types:
  tosca.interfaces.Root: {}
  tosca.interfaces.node.lifecycle.Standard: {derived_from: Root}
  tosca.interfaces.relationship.Configure: {derived_from: Root}

group_types:
  tosca.groups.Root: {}

policy_types:
  tosca.policies.Root: {}
  tosca.policies.Placement: {derived_from: Root}
  tosca.policies.Scaling: {derived_from: Root}
  tosca.policies.Update: {derived_from: Root}
  tosca.policies.Performance: {derived_from: Root}

capability_types:
  tosca.capabilities.Root: {}
  tosca.capabilities.Node: {derived_from: Root}
  tosca.capabilities.Attachment: {derived_from: Root}
  tosca.capabilities.Container: {derived_from: Root}
  tosca.capabilities.Network: {derived_from: Root, properties: {name: *optional_text}}
  tosca.capabilities.Storage: {derived_from: Root, properties: {name: *optional_text}}
  tosca.capabilities.network.Bindable: {derived_from: Node}
  tosca.capabilities.network.Linkable: {derived_from: Node}
  tosca.capabilities.Compute:
    derived_from: Container
    properties:
      name: *optional_text
      num_cpus: {type: integer, required: false, constraints: [greater_or_equal: 1]}
      cpu_frequency:
        {type: scalar-unit.frequency, required: false, constraints: [greater_or_equal: 0.1 GHz]}
      mem_size: *optional_size
      disk_size: *optional_size
  tosca.capabilities.OperatingSystem:
    derived_from: Root
    properties:
      type: *optional_text
      distribution: *optional_text
      architecture: *optional_text
      version: {type: version, required: false}
  tosca.capabilities.Scalable:
    derived_from: Root
    properties:
      min_instances: {type: integer, default: 1}
      max_instances: {type: integer, default: 1}
      default_instances: *optional_integer
  tosca.capabilities.Endpoint:
    derived_from: Root
    properties:
      protocol: {type: string, default: tcp}
      secure: {type: boolean, default: false}
      port: *optional_port
      port_name: *optional_text
      ports: {type: map, entry_schema: PortSpec, required: false, constraints: [min_length: 1]}
      url_path: *optional_text
      network_name: {type: string, default: PRIVATE}
      initiator: {type: string, default: source, constraints: [valid_values: [source, target, peer]]}
    attributes: {ip_address: *text}
  tosca.capabilities.Endpoint.Database: {derived_from: Endpoint}
  tosca.capabilities.Endpoint.Admin:
    derived_from: Endpoint
    properties: {secure: {default: true, constraints: [equal: true]}}
  tosca.capabilities.Endpoint.Public:
    derived_from: Endpoint
    properties:
      network_name: {default: PUBLIC, constraints: [equal: PUBLIC]}
      floating: {type: boolean, default: false}
      dns_name: *optional_text

relationship_types:
  tosca.relationships.Root: {attributes: *identity}
  tosca.relationships.DependsOn: {derived_from: Root, valid_target_types: [Node]}
  tosca.relationships.HostedOn: {derived_from: Root, valid_target_types: [Container]}
  tosca.relationships.ConnectsTo:
    derived_from: Root
    valid_target_types: [Endpoint]
    properties: {credential: *credential}
  tosca.relationships.RoutesTo: {derived_from: ConnectsTo}
  tosca.relationships.network.LinksTo: {derived_from: DependsOn, valid_target_types: [Linkable]}
  tosca.relationships.network.BindsTo: {derived_from: DependsOn, valid_target_types: [Bindable]}
  tosca.relationships.AttachesTo:
    derived_from: Root
    valid_target_types: [Attachment]
    properties:
      location: {type: string, constraints: [min_length: 1]}
      device: *optional_text

node_types:
  tosca.nodes.Root:
    attributes: *identity
    capabilities: {feature: Node}
    requirements:
      - dependency: {capability: Node, relationship: DependsOn, occurrences: *any_number}
  tosca.nodes.Abstract.Compute:
    capabilities: {host: Compute}
  tosca.nodes.Compute:
    derived_from: Abstract.Compute
    attributes:
      private_address: *text
      public_address: *text
      networks: {type: map, entry_schema: NetworkInfo}
      ports: {type: map, entry_schema: PortInfo}
    capabilities:
      host: {valid_source_types: [SoftwareComponent]}
      os: OperatingSystem
      endpoint: Endpoint.Admin
      scalable: Scalable
      binding: Bindable
    requirements:
      - local_storage:
          capability: Attachment
          node: BlockStorage
          relationship: AttachesTo
          occurrences: *any_number
  tosca.nodes.SoftwareComponent:
    properties:
      component_version: {type: version, required: false}
      admin_credential: *credential
    requirements:
      - host: {capability: Compute, node: Compute, relationship: HostedOn}
  tosca.nodes.WebServer:
    derived_from: SoftwareComponent
    capabilities:
      host: {type: Compute, valid_source_types: [WebApplication]}
      data_endpoint: Endpoint
      admin_endpoint: Endpoint.Admin
  tosca.nodes.WebApplication:
    properties: {context_root: *optional_text}
    capabilities: {app_endpoint: Endpoint}
    requirements:
      - host: {capability: Compute, node: WebServer, relationship: HostedOn}
  tosca.nodes.DBMS:
    derived_from: SoftwareComponent
    properties: {root_password: *optional_text, port: *optional_integer}
    capabilities:
      host: {type: Compute, valid_source_types: [Database]}
  tosca.nodes.Database:
    properties: {name: *text, port: *optional_integer, user: *optional_text, password: *optional_text}
    capabilities: {database_endpoint: Endpoint.Database}
    requirements:
      - host: {capability: Compute, node: DBMS, relationship: HostedOn}
  tosca.nodes.Abstract.Storage:
    properties:
      name: *text
      size: {type: scalar-unit.size, default: 0 MB, constraints: [greater_or_equal: 0 MB]}
  tosca.nodes.Storage.ObjectStorage:
    derived_from: Abstract.Storage
    properties: {maxsize: *optional_size}
    capabilities: {storage_endpoint: Endpoint}
  tosca.nodes.Storage.BlockStorage:
    derived_from: Abstract.Storage
    properties:
      # Before 1.2 it had no name.
      name: {required: false}
      size: {default: 1 MB, constraints: [greater_or_equal: 1 MB]}
      volume_id: *optional_text
      snapshot_id: *optional_text
    capabilities: {attachment: Attachment}
  tosca.nodes.Container.Runtime:
    derived_from: SoftwareComponent
    capabilities:
      host: {type: Compute, valid_source_types: [Container.Application]}
      scalable: Scalable
  tosca.nodes.Container.Application:
    requirements:
      - host: {capability: Compute, node: Container.Runtime, relationship: HostedOn}
      # Before 1.2 it had neither.
      - storage: {capability: Storage, occurrences: [0, 1]}
      - network: {capability: Endpoint, occurrences: [0, 1]}
  tosca.nodes.LoadBalancer:
    properties: {algorithm: *optional_text}
    capabilities: {client: Endpoint.Public}
    requirements:
      - application: {capability: Endpoint, relationship: RoutesTo, occurrences: *any_number}
  tosca.nodes.network.Network:
    properties:
      ip_version: {type: integer, default: 4, constraints: [valid_values: [4, 6]]}
      dhcp_enabled: {type: boolean, default: true}
      cidr: *optional_text
      start_ip: *optional_text
      end_ip: *optional_text
      gateway_ip: *optional_text
      network_name: *optional_text
      network_id: *optional_text
      network_type: *optional_text
      segmentation_id: *optional_text
      physical_network: *optional_text
    attributes: {segmentation_id: *text}
    capabilities: {link: Linkable}
  tosca.nodes.network.Port:
    properties:
      order: {type: integer, default: 0, constraints: [greater_or_equal: 0]}
      is_default: {type: boolean, default: false}
      ip_address: *optional_text
      ip_range_start: *optional_text
      ip_range_end: *optional_text
    attributes: {ip_address: *text}
    requirements:
      - link: {capability: Linkable, relationship: LinksTo}
      - binding: {capability: Bindable, relationship: BindsTo}
