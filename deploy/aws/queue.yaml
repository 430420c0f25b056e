AWSTemplateFormatVersion: "2010-09-09"
Description: The bus to which accounts forward their change events, and the queue that Tradewind reads.

Parameters:
  OrganizationId:
    Type: String
    Description: The organization whose accounts may send events. With none, only this account may.
    AllowedPattern: (o-[a-z0-9]{10,32})?
    Default: ""
  BusName:
    Type: String
    Default: tradewind-inventory
    AllowedPattern: '[\w.-]{1,256}'

Conditions:
  HasOrganization: !Not [!Equals [!Ref OrganizationId, ""]]

Resources:
  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref BusName

  BusPolicy:
    Type: AWS::Events::EventBusPolicy
    Condition: HasOrganization
    Properties:
      EventBusName: !Ref Bus
      StatementId: organization
      Statement:
        Effect: Allow
        Principal: "*"
        Action: events:PutEvents
        Resource: !GetAtt Bus.Arn
        Condition:
          StringEquals:
            aws:PrincipalOrgID: !Ref OrganizationId

  Queue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      SqsManagedSseEnabled: true
      # By then the sweep has found the change, unless maxAge is longer.
      MessageRetentionPeriod: 7200

  Rule:
    Type: AWS::Events::Rule
    Properties:
      EventBusName: !Ref Bus
      EventPattern:
        source:
          - prefix: aws.
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn

  QueuePolicy:
    Type: AWS::SQS::QueueInlinePolicy
    Properties:
      Queue: !Ref Queue
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: events.amazonaws.com
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: !GetAtt Rule.Arn

Outputs:
  BusArn:
    Description: For forwarding.yaml.
    Value: !GetAtt Bus.Arn
  QueueArn:
    Description: For role.yaml, in this account.
    Value: !GetAtt Queue.Arn
  QueueUrl:
    Description: The Account's events.queue.
    Value: !Ref Queue
