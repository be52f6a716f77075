package script

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// An op says what a frame is. Parent and worker take turns: the worker runs until it sends
// opSync, opIdle or a frame that ends the run, and only then reads again.
type op byte

// Sent by the parent.
const (
	opLoad    op = 'L' // name: a program's key; data: its source
	opStart   op = 'S' // id: KiB of memory; name: the key; data: the input
	opValue   op = 'V' // answers request id with JSON
	opRefusal op = 'R' // answers request id with a message
	opResume  op = 'G' // follows a batch of answers
)

// Sent by the worker. runtime.js sends some of these by their letters.
const (
	opSync      op = 's' // a request that blocks the script
	opAsync     op = 'a' // a request that settles a promise
	opWaiting   op = 'w' // a call has to wait for its turn
	opPrint     op = 'p'
	opReturn    op = 'r' // data: JSON, or nothing for undefined
	opThrow     op = 't' // id: the refused request behind it, if any; name: the stack; data: the message
	opIdle      op = 'i' // nothing can run until an answer comes
	opExhausted op = 'x' // out of memory
	opMalformed op = 'm' // as opThrow, for a program that does not compile
	opAlive     op = 'h'
)

type frame struct {
	op   op
	id   uint32
	name string
	data []byte
}

const (
	headerSize  = 11
	maxNameSize = 1<<16 - 1
)

var errFrameTooLarge = errors.New("frame too large")

// write leaves errors to the Flush that follows.
func (f frame) write(w *bufio.Writer) {
	name := f.name[:min(len(f.name), maxNameSize)]
	header := append(w.AvailableBuffer(), byte(f.op))
	header = binary.LittleEndian.AppendUint32(header, f.id)
	header = binary.LittleEndian.AppendUint16(header, uint16(len(name)))
	header = binary.LittleEndian.AppendUint32(header, uint32(len(f.data)))
	_, _ = w.Write(header)
	_, _ = w.WriteString(name)
	_, _ = w.Write(f.data)
}

func readFrame(r io.Reader, maxData int64) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	nameSize := int64(binary.LittleEndian.Uint16(header[5:]))
	dataSize := int64(binary.LittleEndian.Uint32(header[7:]))
	if dataSize > maxData {
		return frame{}, errFrameTooLarge
	}
	body := make([]byte, nameSize+dataSize)
	if _, err := io.ReadFull(r, body); err != nil {
		return frame{}, err
	}
	return frame{op(header[0]), binary.LittleEndian.Uint32(header[1:]), string(body[:nameSize]), body[nameSize:]}, nil
}
