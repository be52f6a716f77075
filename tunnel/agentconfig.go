package tunnel

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.ngrok.com/ngrok/v2"
	"gopkg.in/yaml.v3"
)

// agentConfig is what the ngrok program's own ngrok.yml says about connecting.
type agentConfig struct {
	path       string
	Authtoken  string `yaml:"authtoken"`
	ConnectURL string `yaml:"connect_url"`
	ConnectCAs string `yaml:"connect_cas"`
	ProxyURL   string `yaml:"proxy_url"`
}

func agentConfigPaths() []string {
	if runtime.GOOS == "windows" {
		local := os.Getenv("LocalAppData")
		if local == "" {
			return nil
		}
		store, _ := filepath.Glob(filepath.Join(local, "Packages", "ngrok.ngrok_*", "LocalCache", "Local", "ngrok", "ngrok.yml"))
		return append([]string{filepath.Join(local, "ngrok", "ngrok.yml")}, store...)
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(config, "ngrok", "ngrok.yml")}
}

// readAgentConfig fails on a file that it cannot read, since that file may name
// the only server or proxy that this machine is meant to connect through.
func readAgentConfig() (agentConfig, error) {
	for _, path := range agentConfigPaths() {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return agentConfig{}, fmt.Errorf("cannot read ngrok's settings: %w", err)
		}
		// Version 3 of the file nests the keys that version 2 has at the top.
		var file struct {
			Agent      agentConfig `yaml:"agent"`
			Top        agentConfig `yaml:",inline"`
			ServerAddr string      `yaml:"server_addr"`
			RootCAs    string      `yaml:"root_cas"`
		}
		if err := yaml.Unmarshal(data, &file); err != nil {
			// The rest of the parser's message can quote the authtoken.
			line := cmp.Or(regexp.MustCompile(`line \d+`).FindString(err.Error()), "the start")
			return agentConfig{}, fmt.Errorf("%s is not valid YAML for ngrok near %s; check the indentation there, with plain spaces only", path, line)
		}
		return agentConfig{
			path:       path,
			Authtoken:  cmp.Or(file.Agent.Authtoken, file.Top.Authtoken),
			ConnectURL: cmp.Or(file.Agent.ConnectURL, file.Top.ConnectURL, file.ServerAddr),
			ConnectCAs: cmp.Or(file.Agent.ConnectCAs, file.Top.ConnectCAs, file.RootCAs),
			ProxyURL:   cmp.Or(file.Agent.ProxyURL, file.Top.ProxyURL),
		}, nil
	}
	return agentConfig{}, nil
}

func (c agentConfig) options() ([]ngrok.AgentOption, error) {
	var options []ngrok.AgentOption
	if c.ConnectURL != "" {
		options = append(options, ngrok.WithAgentConnectURL(c.ConnectURL))
	}
	if c.ProxyURL != "" {
		if proxy, err := url.Parse(c.ProxyURL); err != nil || !strings.HasPrefix(proxy.Scheme, "socks5") {
			return nil, fmt.Errorf("proxy_url in %s must be a socks5:// URL, as ngrok's SDK can use no other proxy", c.path)
		}
		options = append(options, ngrok.WithProxyURL(c.ProxyURL))
	}
	if c.ConnectCAs == "" || c.ConnectCAs == "trusted" {
		return options, nil
	}
	pool, err := certificates(c.ConnectCAs)
	if err != nil {
		return nil, fmt.Errorf("connect_cas in %s: %w", c.path, err)
	}
	return append(options, ngrok.WithAgentConnectCAs(pool)), nil
}

func certificates(source string) (*x509.CertPool, error) {
	if source == "host" {
		return x509.SystemCertPool()
	}
	pem, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", source)
	}
	return pool, nil
}
