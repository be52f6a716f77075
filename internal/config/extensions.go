package config

// Presentation is what clients are told of a tool, prompt or resource, beside its words.
type Presentation struct {
	Icons []*Icon    `key:"icons" doc:"Images that clients show beside its name."`
	Meta  Map[*Node] `key:"meta" doc:"Published as its _meta, as written."`
}

// An Icon is one entry of icons:.
type Icon struct {
	Decl
	Source   String   `key:"src,required,short" doc:"The path of an image, an https URL or a data URL."`
	MIMEType String   `key:"mime_type" doc:"Its media type. Derived for a file."`
	Sizes    []String `key:"sizes" doc:"The sizes at which it may be shown, such as 48x48, or any."`
	Theme    String   `key:"theme" enum:"light,dark" doc:"The background that it is drawn for."`
}

// An App is a tool's app: key. Apart from page, its keys are those of the MCP Apps extension.
type App struct {
	Decl
	Page        String   `key:"page,short" doc:"The path of an HTML file, which clients show beside the result."`
	Visibility  []String `key:"visibility" enum:"model,app" doc:"Who may call the tool. Default: [model, app]."`
	Entrypoints []String `key:"entrypoints" enum:"global,thread" doc:"Where the person may open the page from the client's own menus."`

	CSP           *CSP     `key:"csp" doc:"The origins that the page may reach. Default: none."`
	Permissions   []String `key:"permissions" enum:"camera,microphone,geolocation,clipboardWrite" doc:"What the page asks of the browser."`
	Domain        String   `key:"domain" doc:"An origin of the page's own, in the form that the client prescribes."`
	PrefersBorder Bool     `key:"prefersBorder" doc:"Whether the client should draw a border and a background."`
	DisplayModes  []String `key:"availableDisplayModes" enum:"inline,fullscreen,pip" doc:"The ways in which the page can be shown."`
	DisplayMode   String   `key:"preferredDisplayMode" enum:"inline,fullscreen,pip" doc:"The way in which it would first be shown."`
}

// A CSP lists origins, such as https://api.example.com, by what a page does with them.
type CSP struct {
	Decl
	Connect  []String `key:"connectDomains" doc:"For fetch and WebSocket."`
	Resource []String `key:"resourceDomains" doc:"For scripts, styles, images, fonts and media."`
	Frame    []String `key:"frameDomains" doc:"For nested frames."`
	BaseURI  []String `key:"baseUriDomains" doc:"For the base element."`
}

// Skills is one entry of skills:.
type Skills struct {
	Decl
	Folder String `key:"folder,required,short" doc:"A folder that holds NAME/SKILL.md, or one skill's own folder."`
	Visibility
}
