// Package install tests `mcptool install`, by starting the server as each written entry says.
package install
