package config_test

import _ "github.com/mcptool/mcptool/internal/compile" // It adds the kinds' keys to the format.
