package config

// An API is one entry of apis:.
type API struct {
	Decl
	BaseURL   String        `key:"base_url,required" doc:"What each request's path is added to. May hold secrets."`
	Headers   Map[String]   `key:"headers" doc:"Headers of every request. Values may hold secrets, and templates over $caller and $state."`
	Query     Map[String]   `key:"query" doc:"Query parameters of every request. Values may hold secrets, and templates over $caller and $state."`
	Auth      *Auth         `key:"auth" doc:"Signs in with OAuth, and sends the token with every request."`
	Restrict  Map[[]String] `key:"restrict" doc:"An argument's name, and the globs that its value must match."`
	RateLimit RateLimit     `key:"rate_limit" doc:"Shared by all of this API's tools, such as 5/s."`
}
