apiVersion: v2
name: mcptool
description: Serve a tools.yaml as an MCP server over HTTP
home: https://github.com/mcptool/mcptool
type: application
# A release sets both versions from its tag.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
