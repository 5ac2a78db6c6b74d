apiVersion: v2
name: ridgeline
description: Replicas of a terrain-query server, behind a balancer that keeps each scene on one.
type: application
version: 0.1.0
appVersion: "0.1.0"
# gRPC probes are stable from 1.27.
kubeVersion: ">=1.27.0-0"
