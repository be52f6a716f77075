// Package api tests the http and ssm kinds and import openapi, against servers on loopback.
package api
