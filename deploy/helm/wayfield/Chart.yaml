apiVersion: v2
name: wayfield
description: Learns each camera's routes from tracker output, and says which tracks are odd and why.
type: application
version: 0.1.0
appVersion: 0.1.0
