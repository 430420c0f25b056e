Description: A namespace with a quota for each of two teams, from one nested template.

Parameters:
  Cluster:
    Type: String
    Description: The name of a cluster of the fleet.

Resources:
  Payments:
    Type: Tradewind::Stack
    Properties:
      Template: space.yaml
      Parameters: {Cluster: !Ref Cluster, Team: payments, Pods: 100}

  Search:
    Type: Tradewind::Stack
    Properties:
      Template: space.yaml
      Parameters: {Cluster: !Ref Cluster, Team: search}

  Directory:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Cluster
      Manifest:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: !Ref "AWS::StackName"}
        data:
          payments: !GetAtt Payments.Outputs.Namespace
          search: !GetAtt Search.Outputs.Namespace
