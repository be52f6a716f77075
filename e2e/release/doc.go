// Package release tests each way to get the binary: the archive, the deb, the image and go install.
package release
