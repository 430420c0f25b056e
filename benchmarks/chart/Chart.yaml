apiVersion: v2
name: web
description: The five objects of a typical small service
version: 1.0.0
