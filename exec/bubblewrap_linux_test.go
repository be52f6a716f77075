//go:build integration

package exec

func init() {
	program, _ := Command{Argv: []string{"bwrap"}}.LookPath()
	mechanisms["bubblewrap"] = bubblewrap{program, landlockABI()}
	mechanisms["bubblewrap without Landlock"] = bubblewrap{program, 0}
}
