apiVersion: v2
name: hello
description: A web server that says where it runs
version: 1.0.0
