package kinds

// GatewayFlags are the flags of upstreams and code mode.
type GatewayFlags struct{}

func (e *Env) amendForGateway() {}

func (e *Env) addGateway() {}
