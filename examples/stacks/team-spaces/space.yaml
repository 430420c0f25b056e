Description: One team's namespace, and a limit on its pods.

Parameters:
  Cluster: {Type: String}
  Team: {Type: String}
  Pods: {Type: Number, Default: 20}

Resources:
  Space:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Cluster
      Manifest:
        apiVersion: v1
        kind: Namespace
        metadata: {name: !Sub "${AWS::StackName}-${Team}"}

  Quota:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Cluster
      Manifest:
        apiVersion: v1
        kind: ResourceQuota
        metadata: {name: quota, namespace: !Ref Space}
        spec: {hard: {pods: !Sub "${Pods}"}}

Outputs:
  Namespace: {Value: !Ref Space}
