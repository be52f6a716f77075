// Package live tests what changes while a server runs, through the binary: reloads, groups, state,
// change notices, prompts, resources and the call log.
package live
