// Package telemetry tests what an OTLP collector receives from the binary.
package telemetry
