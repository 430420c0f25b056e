tosca_definitions_version: tosca_simple_yaml_1_3

node_types:
  tradewind.nodes.Resource:
    description: One resource of a stack, of any type that has a driver.
    properties:
      resource_type: {type: string}
      resource_properties:
        description: Without it, the resource gets the properties that a derived type adds.
        type: map
        required: false
      deletion_policy: &policy
        type: string
        required: false
        constraints: [valid_values: [Delete, Retain, RetainExceptOnCreate, Snapshot]]
      update_replace_policy: *policy
      protected: {type: boolean, required: false}
      connection: {type: string, required: false}
      resource_timeout: {type: string, required: false}

  tradewind.nodes.Existing:
    description: Something that is there already. It only holds values for other nodes.
