AWSTemplateFormatVersion: "2010-09-09"
Description: The role through which Tradewind reads an account. Deploy it in one region only.

Parameters:
  TrustedPrincipal:
    Type: String
    Description: The ARN of the role or user that Tradewind's server runs as.
    AllowedPattern: arn:aws[a-z-]*:iam::[0-9]{12}:.+
  ExternalId:
    Type: String
    Description: The Account's externalId.
    NoEcho: true
    AllowedPattern: '[\w+=,.@:/-]+'
    MinLength: 2
    MaxLength: 1224
  RoleName:
    Type: String
    Default: tradewind-inventory
    AllowedPattern: '[\w+=,.@-]{1,64}'
  ListAccounts:
    Type: String
    Description: Whether it may list the organization's members. For the management account.
    AllowedValues: ["true", "false"]
    Default: "false"
  QueueArn:
    Type: String
    Description: The queue of change events, if that is in this account.
    AllowedPattern: (arn:aws[a-z-]*:sqs:.+)?
    Default: ""

Conditions:
  ListsAccounts: !Equals [!Ref ListAccounts, "true"]
  HasQueue: !Not [!Equals [!Ref QueueArn, ""]]

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Ref RoleName
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              AWS: !Ref TrustedPrincipal
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                sts:ExternalId: !Ref ExternalId
      Policies:
        - PolicyName: inventory
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Resource: "*"
                Action:
                  - acm:DescribeCertificate
                  - acm:ListCertificates
                  - autoscaling:DescribeAutoScalingGroups
                  - ec2:DescribeAddresses
                  - ec2:DescribeImages
                  - ec2:DescribeInstances
                  - ec2:DescribeKeyPairs
                  - ec2:DescribeLaunchTemplateVersions
                  - ec2:DescribeLaunchTemplates
                  - ec2:DescribeSecurityGroups
                  - ec2:DescribeSubnets
                  - ec2:DescribeVpcs
                  - ecs:DescribeClusters
                  - ecs:DescribeServices
                  - ecs:DescribeTaskDefinition
                  - ecs:DescribeTasks
                  - ecs:ListClusters
                  - ecs:ListServices
                  - ecs:ListTaskDefinitions
                  - ecs:ListTasks
                  - elasticloadbalancing:DescribeInstanceHealth
                  - elasticloadbalancing:DescribeLoadBalancers
                  - elasticloadbalancing:DescribeTags
                  - elasticloadbalancing:DescribeTargetGroups
                  - elasticloadbalancing:DescribeTargetHealth
                  - lambda:GetFunction
                  - lambda:ListFunctions
                  - tag:GetResources
              - !If
                - ListsAccounts
                - Effect: Allow
                  Resource: "*"
                  Action: [organizations:ListAccounts]
                - !Ref AWS::NoValue
              - !If
                - HasQueue
                - Effect: Allow
                  Resource: !Ref QueueArn
                  Action: [sqs:DeleteMessage, sqs:ReceiveMessage]
                - !Ref AWS::NoValue

Outputs:
  RoleArn:
    Description: The Account's role.
    Value: !GetAtt Role.Arn
