// Package limits tests each default limit at its edge, and the keys that raise them, through the binary.
// Their cost in time and memory is measured by bench's -limits.
package limits
