package source

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
)

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}`) })

// Expand replaces each ${NAME} in a location with that environment variable.
// An empty one is an error, since it would quietly name another place.
func Expand(location string) (string, error) {
	if !strings.Contains(location, "${") {
		return location, nil
	}
	var err error
	expanded := variable().ReplaceAllStringFunc(location, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value := os.Getenv(name)
		if value == "" && err == nil {
			err = fmt.Errorf("the location needs the environment variable %s, which is not set", name)
		}
		return value
	})
	return expanded, err
}

// secret finds a password in a URL or MySQL DSN, or a secret parameter in a URL or connection string.
var secret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)://[^/:\[]*:(\d+|\d*[^\d/].*)@` + `|^[^/:]*:(.+)@(?:tcp|unix)\(` +
		`|(?:^|[?&;\s])[\w.-]*(?:password|passwd|pwd|secret|token|signature|\bsig|(?:access|account|api|secret|private)[_-]?key)\s*=\s*([^&;\s]+)`)
})

// secretsIn returns the passwords and tokens that are written in a location.
func secretsIn(location string) (secrets []string) {
	if unescaped, err := url.PathUnescape(location); err == nil && unescaped != location {
		secrets = secretsIn(unescaped)
	}
	for _, match := range secret().FindAllStringSubmatch(location, -1) {
		secrets = append(secrets, strings.Join(match[1:], ""))
	}
	return secrets
}

// CheckLocation refuses a location that has a secret written in it, without repeating it.
func CheckLocation(location string) error {
	for _, found := range secretsIn(location) {
		if variable().ReplaceAllString(found, "") != "" {
			return errors.New("the location contains a password or other secret, which would be recorded: " +
				"remove it, put it in an environment variable, and name that with via: NAME")
		}
	}
	return nil
}

// Login is a server's location and password, as the environment has them now.
type Login struct{ Location, Password string }

// LoginTo expands a location. via names the variable that holds the password, or is "".
func LoginTo(location, via string) (Login, error) {
	location, err := Expand(location)
	password, set := os.LookupEnv(via)
	if err == nil && via != "" && !set {
		// The name is not repeated, since it may be the password itself.
		err = errors.New("the environment variable that via names is not set; via takes a variable's name, not the password itself")
	}
	return Login{location, password}, err
}

// Redact hides the login's secrets, as written and as escaped in a URL, from a message.
func (l Login) Redact(message string) string {
	for _, secret := range append(secretsIn(l.Location), l.Password) {
		if secret != "" {
			escaped := url.UserPassword("", secret).String()[1:]
			message = strings.NewReplacer(escaped, "***", secret, "***").Replace(message)
		}
	}
	return message
}

// CheckVia refuses a value of the option via that cannot be the name of an environment variable.
func CheckVia(via string) error {
	inName := func(r rune) bool {
		return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	}
	if strings.TrimFunc(via, inName) != "" {
		return errors.New("via takes the name of an environment variable, not the password itself")
	}
	return nil
}
