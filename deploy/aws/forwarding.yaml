AWSTemplateFormatVersion: "2010-09-09"
Description: Forwards change events to Tradewind's bus. Deploy it in every account and region.

Parameters:
  BusArn:
    Type: String
    Description: The output of queue.yaml.
    AllowedPattern: arn:aws[a-z-]*:events:[a-z0-9-]+:[0-9]{12}:event-bus/.+

Resources:
  # It has no name, so that each region can have its own.
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: events.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: events:PutEvents
                Resource: !Ref BusArn

  Rule:
    Type: AWS::Events::Rule
    Properties:
      # In this state, EventBridge leaves out calls that only read.
      State: ENABLED
      EventPattern:
        source:
          - aws.acm
          - aws.autoscaling
          - aws.ec2
          - aws.ecs
          - aws.elasticloadbalancing
          - aws.lambda
        detail-type:
          - AWS API Call via CloudTrail
          - EC2 AMI State Change
          - ECS Deployment State Change
          - ECS Service Action
          - ECS Task State Change
          - prefix: ACM Certificate
          - prefix: EC2 Auto Scaling
          - prefix: EC2 Instance
      Targets:
        - Id: tradewind
          Arn: !Ref BusArn
          RoleArn: !GetAtt Role.Arn
