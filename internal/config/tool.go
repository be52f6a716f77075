package config

// Visibility says who sees an item.
type Visibility struct {
	Groups []String `key:"groups" doc:"The groups that hold it. Default: [default]."`
	When   String   `key:"when" doc:"An expression over $state and $caller: it exists only while this is true."`
}

// Controls are the keys that declared and built-in tools share.
type Controls struct {
	Visibility
	Require   []*Requirement `key:"require" doc:"Conditions checked before each run."`
	Confirm   Condition      `key:"confirm" doc:"true, or an expression over the arguments: the person must accept each such call."`
	RateLimit RateLimit      `key:"rate_limit" doc:"At most this many calls in any such period, such as 5/s or 100/1h."`
	Log       Bool           `key:"log" doc:"false keeps arguments and results out of the call log."`
}

// Action is what tools, prompts and resources share: how one is described, guarded and run.
type Action struct {
	Description String `key:"description" doc:"What it does, for the model. May hold templates over $state and $caller."`
	Title       String `key:"title" doc:"Its name for people. May hold templates over $state and $caller."`
	Input       *Node  `key:"input" shape:"fields" doc:"Arguments: each name maps to a type, or to JSON Schema keywords."`
	Presentation
	Definition *Node `key:"definition" shape:"listEntry" doc:"Its entry in MCP's list, published as written, in place of the keys that describe it."`

	Kinds Kinds

	Controls
	Enabled  Bool     `key:"enabled" doc:"false keeps it in the file but does not serve it."`
	Timeout  Duration `key:"timeout" doc:"How long one call may take. Default: 30s, or 60s for a script."`
	Cache    Duration `key:"cache" doc:"How long an answer is reused. For read-only tools."`
	Confined Bool     `key:"confined" doc:"A script may call only tools that cannot touch the host."`
}

// A Tool is one entry of tools:.
type Tool struct {
	Decl
	Action
	InputSchema  *Node       `key:"input_schema" shape:"jsonSchema" doc:"Raw JSON Schema in place of input, published and enforced as written."`
	OutputSchema *Node       `key:"output_schema" shape:"jsonSchema" doc:"JSON Schema of the result, published and enforced."`
	Annotations  Annotations `key:"annotations" doc:"Safety hints for clients. Derived unless given."`
	Internal     Bool        `key:"internal" doc:"true lets only this file's own scripts call it."`
	Task         TaskMode    `key:"task" doc:"true runs it as a task for clients that have the extension. required refuses other clients."`
	App          *App        `key:"app" doc:"An HTML page that clients show beside the result."`
	Tests        []*Test     `key:"tests" doc:"Examples that mcptool test runs."`
}

// Annotations are MCP's hints about a tool.
type Annotations struct {
	Decl
	Title       String `key:"title" doc:"The tool's name for people."`
	ReadOnly    Bool   `key:"readOnlyHint" doc:"It changes nothing."`
	Destructive Bool   `key:"destructiveHint" doc:"It may destroy or overwrite."`
	Idempotent  Bool   `key:"idempotentHint" doc:"Repeating a call has no further effect."`
	OpenWorld   Bool   `key:"openWorldHint" doc:"It reaches things outside this server."`
}

// A Requirement is one entry of require:.
type Requirement struct {
	Decl
	That    String `key:"that,required,short" doc:"An expression that must be true."`
	Message String `key:"message" doc:"What the caller is told otherwise. May hold templates."`
}

// A Test is one entry of tests:.
type Test struct {
	Decl
	Name   String       `key:"name" doc:"What the test shows."`
	Args   Map[*Node]   `key:"args" doc:"The arguments."`
	Result *Node        `key:"result" doc:"The result must equal this."`
	Error  String       `key:"error" doc:"The call must fail with a message that contains this."`
	Expect String       `key:"expect" doc:"An expression over $result that must be true."`
	State  Map[*Node]   `key:"state" doc:"Values of $state for this test."`
	Claims Map[*Node]   `key:"claims" doc:"Values of $caller.claims for this test."`
	Rows   Map[[]*Node] `key:"rows" doc:"For each table named, the rows that this test starts from, in place of the file's."`
	Calls  []*TestCall  `key:"calls" doc:"Calls to make first, in order."`
}

// StandsAlone reports whether the test sets up its own start, and so shares nothing with the tool's other tests.
func (t *Test) StandsAlone() bool { return len(t.Rows) > 0 || t.Calls != nil }

// A TestCall is one entry of a test's calls.
type TestCall struct {
	Decl
	Tool  String     `key:"tool" doc:"The tool to call. The default is the one that is tested."`
	Args  Map[*Node] `key:"args" doc:"The arguments."`
	Error String     `key:"error" doc:"The call must fail with a message that contains this. Without it, it must succeed."`
}

// Content is the two kinds that only prompts and resources have.
type Content struct {
	Text String `key:"text" doc:"Kind: text, which may hold templates."`
	File String `key:"file" doc:"Kind: the path of a file."`
}

// A Prompt is one entry of prompts:.
type Prompt struct {
	Decl
	Action
	Content
	Messages []*Message `key:"messages" doc:"Kind: a conversation."`
}

// A Message is one turn of a prompt.
type Message struct {
	Decl
	Role    String `key:"role" enum:"user,assistant" doc:"Who speaks. Default: user."`
	Text    String `key:"text,short" doc:"Text, which may hold templates."`
	File    String `key:"file" doc:"A file, as text, image, audio or blob."`
	Content *Node  `key:"content" doc:"One MCP content block. Its strings may hold templates."`
}

// A Resource is one entry of resources:.
type Resource struct {
	Decl
	URI      String `key:"uri" doc:"Its address. A {name} in it makes a template, and an argument."`
	MIMEType String `key:"mime_type" doc:"Its media type. Derived unless given."`
	Action
	Content
}

// Values returns a mapping of literal values, such as state:, as plain values.
func Values(m Map[*Node]) map[string]any {
	values := make(map[string]any, len(m))
	for _, entry := range m {
		values[entry.Name.Value] = entry.Value.Plain()
	}
	return values
}
