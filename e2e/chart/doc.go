// Package chart tests the Helm chart against a real API server, and runs the pods that it describes.
package chart
