Description: A web server on one cluster of the fleet, with its namespace, page and address.

Parameters:
  Cluster:
    Type: String
    Description: The name of a cluster of the fleet.
  Greeting: {Type: String, Default: Hello}
  Replicas: {Type: Number, Default: 2, MinValue: 0, MaxValue: 20}

Resources:
  Space:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Cluster
      Manifest:
        apiVersion: v1
        kind: Namespace
        metadata: {name: !Ref "AWS::StackName"}

  Page:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Cluster
      Manifest:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: page, namespace: !Ref Space}
        data: {index.html: !Ref Greeting}

  Server:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Cluster
      Manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: !Ref Space}
        spec:
          replicas: !Ref Replicas
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - name: web
                  image: nginx:1.29
                  volumeMounts: [{name: page, mountPath: /usr/share/nginx/html}]
              volumes: [{name: page, configMap: {name: !Ref Page}}]

  # It gets its address only once the server is ready.
  Front:
    Type: Kubernetes::Object
    DependsOn: Server
    Properties:
      Cluster: !Ref Cluster
      Manifest:
        apiVersion: v1
        kind: Service
        metadata: {name: web, namespace: !Ref Space}
        spec: {selector: {app: web}, ports: [{port: 80}]}

Outputs:
  Address: {Value: !GetAtt Front.spec.clusterIP}
