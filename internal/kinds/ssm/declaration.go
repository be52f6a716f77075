package ssm

import "github.com/mcptool/mcptool/internal/config"

// Key declares a tool of this kind.
var Key = config.KindKey[*SSM]{Name: Kind.Name, Doc: "reads AWS Parameter Store."}

// SSM is the value of the key ssm.
type SSM struct {
	config.Decl
	Parameters []config.String `key:"parameters,required,short" doc:"The only parameters that may be read."`
	Region     config.String   `key:"region" doc:"The AWS region. Default: from the environment."`
}
