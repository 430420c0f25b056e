Description: Takes a bare Kubernetes control plane to a running member of the fleet.

Parameters:
  Name: {Type: String}
  Kubeconfig:
    Type: String
    NoEcho: true
    Description: The text of a kubeconfig that may do anything in the cluster.
  Image:
    Type: String
    Description: An image with Tradewind in it, for the agent.
  Environment: {Type: String, Default: dev, AllowedValues: [dev, prod]}

Resources:
  # Once it is online, each service whose groups select these labels sends its default version.
  Member:
    Type: Tradewind::Cluster
    Properties:
      Name: !Ref Name
      Kubeconfig: !Ref Kubeconfig
      Image: !Ref Image
      Labels: {env: !Ref Environment}

  # It goes through the new agent, and `!Ref Member` makes it wait for that.
  Facts:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Member
      Manifest:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: cluster-facts, namespace: kube-public}
        data: {name: !Ref Member, environment: !Ref Environment}

Outputs:
  Cluster: {Value: !Ref Member}
