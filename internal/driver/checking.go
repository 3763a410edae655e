package driver

// What a device with [Info.Checks] reports. Dispatch counts a batch's dispatches from 0, and Line and
// Column count from 1 in the source of that dispatch's pipeline.

// Finding is a fault in a kernel. It is the error of its batch, whose later commands do not run.
type Finding struct {
	Dispatch     int
	Line, Column int
	Message      string
}

func (f *Finding) Error() string { return f.Message }

// Printed is a line that a kernel printed. Line is 0 for the note that more were left out.
type Printed struct {
	Dispatch int
	Line     int
	// Invocation is the global_invocation_id of the one that printed.
	Invocation [3]uint32
	Text       string
}
