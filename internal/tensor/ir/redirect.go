package ir

// redirect is the operation of a node that has come to stand for another.
type redirect struct{ NoParameters }

func (redirect) Name() string { return "redirect" }

// Redirect makes a held node an alias of another that has its value, and lets go of its memory and its
// inputs. It must be in no trace. Unlike any other input, the other node may be the newer one.
func (n *Node) Redirect(other *Node) {
	other.Hold().uses++
	if n.Memory != nil {
		n.Memory.Dispose()
	}
	for _, in := range n.Inputs {
		in.uses--
		in.Release()
	}
	n.Op, n.Inputs, n.Memory, n.Alias, n.Depth = redirect{}, []*Node{other}, nil, true, 0
	n.room = [2]*Node{}
}

// Holds counts all that keep n alive, nodes among them.
func (n *Node) Holds() int { return int(n.holds) }
