package tool

// GrowStack makes room for a Room on a new goroutine's stack. Growing moves every frame and
// reads its tables in the binary, so it costs less here than at the depth where it would be needed.
//
//go:noinline
func GrowStack[Room any]() {
	var room Room
	keepOnStack(&room)
}

//go:noinline
func keepOnStack[Room any](*Room) {}
