Description: A network, a PostgreSQL cluster, and an application on Fargate.

Parameters:
  Region:
    Type: String
    Default: eu-west-1
  DatabasePassword:
    Type: String
    NoEcho: true
    MinLength: 12
  Image:
    Type: String
    Default: nginx:1.29
  Replicas:
    Type: Number
    Default: 2
    MinValue: 1
  Addresses:
    Type: String
    Default: 10.0.0.0/16
  Clients:
    Description: The addresses that may reach the application.
    Type: String
    Default: 10.0.0.0/8

# An administrator has applied a connection of the aws provider for each region.
Connections: [!Sub "aws-${Region}"]

Transform: AWS::LanguageExtensions

Resources:
  # The network
  Network:
    Type: Terraform::aws_vpc
    Properties:
      cidr_block: !Ref Addresses
      tags: {Name: !Ref AWS::StackName}
  Gateway:
    Type: Terraform::aws_internet_gateway
    Properties:
      vpc_id: !Ref Network
  Routes:
    Type: Terraform::aws_route_table
    Properties:
      vpc_id: !Ref Network
  WayOut:
    Type: Terraform::aws_route
    Properties:
      route_table_id: !Ref Routes
      destination_cidr_block: 0.0.0.0/0
      gateway_id: !Ref Gateway
  Fn::ForEach::Zones:
    - Zone
    - ["0", "1", "2"]
    - Subnet${Zone}:
        Type: Terraform::aws_subnet
        Properties:
          vpc_id: !Ref Network
          cidr_block: !Select [!Ref Zone, !Cidr [!Ref Addresses, 3, 8]]
          availability_zone: !Select [!Ref Zone, !GetAZs ""]
      Routing${Zone}:
        Type: Terraform::aws_route_table_association
        Properties:
          subnet_id: {Ref: !Sub "Subnet${Zone}"}
          route_table_id: !Ref Routes

  # The database. Unless told otherwise, it leaves a snapshot when it is deleted or replaced.
  DatabaseSubnets:
    Type: Terraform::aws_db_subnet_group
    Properties:
      name: !Ref AWS::StackName
      subnet_ids: [!Ref Subnet0, !Ref Subnet1, !Ref Subnet2]
  DatabaseFirewall:
    Type: Terraform::aws_security_group
    Properties:
      name: database
      vpc_id: !Ref Network
      ingress:
        - {protocol: tcp, from_port: 5432, to_port: 5432, security_groups: [!Ref Firewall]}
  Database:
    Type: Terraform::aws_rds_cluster
    Properties:
      cluster_identifier: !Ref AWS::StackName
      engine: postgres
      db_cluster_instance_class: db.m6gd.large
      storage_type: gp3
      allocated_storage: 100
      storage_encrypted: true
      master_username: app
      master_password: !Ref DatabasePassword
      db_subnet_group_name: !Ref DatabaseSubnets
      vpc_security_group_ids: [!Ref DatabaseFirewall]
  Password:
    Type: Terraform::aws_ssm_parameter
    Properties:
      name: !Sub /${AWS::StackName}/database-password
      type: SecureString
      value: !Ref DatabasePassword

  # The application
  Firewall:
    Type: Terraform::aws_security_group
    Properties:
      name: application
      vpc_id: !Ref Network
      ingress:
        - {protocol: tcp, from_port: 80, to_port: 80, cidr_blocks: [!Ref Clients]}
      egress:
        - {protocol: "-1", from_port: 0, to_port: 0, cidr_blocks: [0.0.0.0/0]}
  Role:
    Type: Terraform::aws_iam_role
    Properties:
      name: !Sub ${AWS::StackName}-${AWS::Region}
      assume_role_policy:
        Fn::ToJsonString:
          Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: sts:AssumeRole
              Principal: {Service: ecs-tasks.amazonaws.com}
  MayReadPassword:
    Type: Terraform::aws_iam_role_policy
    Properties:
      name: password
      role: !Ref Role
      policy:
        Fn::ToJsonString:
          Version: "2012-10-17"
          Statement:
            - {Effect: Allow, Action: ssm:GetParameters, Resource: !GetAtt Password.arn}
  Cluster:
    Type: Terraform::aws_ecs_cluster
    Properties:
      name: !Ref AWS::StackName
  Task:
    Type: Terraform::aws_ecs_task_definition
    Properties:
      family: !Ref AWS::StackName
      requires_compatibilities: [FARGATE]
      network_mode: awsvpc
      cpu: 256
      memory: 512
      execution_role_arn: !GetAtt Role.arn
      container_definitions:
        Fn::ToJsonString:
          - name: web
            image: !Ref Image
            portMappings: [{containerPort: 80}]
            environment: [{name: DATABASE_HOST, value: !GetAtt Database.endpoint}]
            secrets: [{name: DATABASE_PASSWORD, valueFrom: !GetAtt Password.arn}]
  Service:
    Type: Terraform::aws_ecs_service
    DependsOn: [MayReadPassword, WayOut]
    Properties:
      name: web
      cluster: !Ref Cluster
      task_definition: !GetAtt Task.arn
      desired_count: !Ref Replicas
      launch_type: FARGATE
      network_configuration:
        subnets: [!Ref Subnet0, !Ref Subnet1, !Ref Subnet2]
        security_groups: [!Ref Firewall]
        assign_public_ip: true

Outputs:
  Network: {Value: !Ref Network}
  DatabaseHost: {Value: !GetAtt Database.endpoint}
  Account: {Value: !Ref AWS::AccountId}
